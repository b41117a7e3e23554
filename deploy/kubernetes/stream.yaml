# Follows the public lake without end.
apiVersion: v1
kind: Service
metadata:
  name: ledgertap
spec:
  clusterIP: None
  # Metrics matter most while the stream is not ready.
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: ledgertap, app.kubernetes.io/component: stream }
  ports:
    - { name: http, port: 9464, targetPort: http }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ledgertap
spec:
  serviceName: ledgertap
  # A pipeline has one writer: two replicas would fence each other without end.
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: ledgertap, app.kubernetes.io/component: stream }
  template:
    metadata:
      labels: { app.kubernetes.io/name: ledgertap, app.kubernetes.io/component: stream }
    spec:
      # A Service named ledgertap would otherwise set LEDGERTAP_* variables of its own.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # Time to commit the ledgers in hand. Being killed sooner loses nothing either.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: ledgertap
          # Built from the Dockerfile and pushed to your registry.
          image: ledgertap:0.1.0
          # To follow on from a backfill, start at the ledger after its last.
          args: [stream, --start-ledger=latest]
          env:
            - { name: LEDGERTAP_BROKERS, value: "kafka:9092" }
            - { name: LEDGERTAP_SCHEMA_REGISTRY, value: "http://schema-registry:8081" }
            - { name: LEDGERTAP_LISTEN, value: "0.0.0.0:9464" }
          ports:
            - { name: http, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /var/lib/ledgertap }
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 2Gi }
