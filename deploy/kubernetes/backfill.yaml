# Backfills a range of the public lake's history tables on many pods. Needs Kubernetes 1.29.
# Apply it before stream.yaml, which then begins just after this range.
apiVersion: batch/v1
kind: Job
metadata:
  name: ledgertap-backfill
spec:
  completionMode: Indexed
  # The N of --shard below.
  completions: 16
  parallelism: 8
  backoffLimitPerIndex: 10
  # A replacement started beside a stopping pod would fence it.
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{ type: DisruptionTarget }]
      # A retry cannot mend bad usage (2) or a checkpoint that does not fit (4),
      # and after being fenced (3) it would fence the rival in turn.
      - action: FailIndex
        onExitCodes: { containerName: ledgertap, operator: In, values: [2, 3, 4] }
  template:
    metadata:
      labels: { app.kubernetes.io/name: ledgertap, app.kubernetes.io/component: backfill }
    spec:
      restartPolicy: Never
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
          image: ledgertap:0.3.0
          args:
            - stream
            - --pipeline=backfill
            - --shard=$(JOB_COMPLETION_INDEX)/16
            - --start-ledger=60000000
            - --end-ledger=60999999
            - --tables=history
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
            requests: { cpu: "2", memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /var/lib/ledgertap }
            - { name: tmp, mountPath: /tmp }
      volumes:
        # A new pod resumes from its shard's checkpoint in Kafka.
        - { name: state, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
