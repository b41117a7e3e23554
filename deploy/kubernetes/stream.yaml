# Follows the public lake without end, with one pod that writes and one that waits to take over.
# It begins just after the range of backfill.yaml, once any pod of that is ready, and otherwise at the newest ledger.
#
# To upgrade, change the image. Pods are replaced one at a time, a waiting pod counts as ready,
# and a writer hands over when it is stopped.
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
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ledgertap
spec:
  maxUnavailable: 1
  # A lake or a broker that is down makes a pod unready, which must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: ledgertap, app.kubernetes.io/component: stream }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ledgertap
spec:
  serviceName: ledgertap
  # More than one needs --standby, or they would fence each other without end.
  replicas: 2
  updateStrategy: { type: RollingUpdate }
  # A new release that fails soon after its start then stops the upgrade, and the other pod writes.
  minReadySeconds: 30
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
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: { app.kubernetes.io/name: ledgertap, app.kubernetes.io/component: stream }
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: ledgertap
          # Built from the Dockerfile and pushed to your registry.
          image: ledgertap:0.3.0
          args: [stream, --standby, --lease=15s]
          env:
            - { name: LEDGERTAP_BROKERS, value: "kafka:9092" }
            - { name: LEDGERTAP_SCHEMA_REGISTRY, value: "http://schema-registry:8081" }
            - { name: LEDGERTAP_LISTEN, value: "0.0.0.0:9464" }
            # The snapshot's downloads, some gigabytes, which are deleted when it is loaded.
            - { name: LEDGERTAP_ARCHIVE_CACHE, value: /tmp/buckets }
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
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
  # Each pod has its own state, with the undo journal of the ledgers that it wrote itself.
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 2Gi }
