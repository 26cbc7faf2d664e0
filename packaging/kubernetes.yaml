# A sample: two nodes on your PostgreSQL, with a warehouse on S3. Change the image, the bucket and the region.
# This file has not been applied to a cluster. docs/install.md has the steps.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tarn
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: tarn}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tarn}
    spec:
      automountServiceAccountToken: false
      # The Service would otherwise add variables such as TARN_PORT, which Tarn warns of.
      enableServiceLinks: false
      # The shutdown delay, then 30 seconds for the requests in flight.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tarn
          image: registry.example/tarn:v1.2.3
          ports:
            - {name: http, containerPort: 8181}
          env:
            - name: TARN_STORE
              valueFrom:
                secretKeyRef: {name: tarn, key: store}
            - {name: TARN_ADMIN_SECRET_FILE, value: /etc/tarn/admin-secret}
            - {name: TARN_WAREHOUSE, value: "s3://my-bucket/warehouse"}
            - {name: TARN_S3_REGION, value: us-east-1}
            - {name: TARN_SHUTDOWN_DELAY, value: 10s}
          envFrom:
            # AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, unless the pod has a role.
            - secretRef: {name: tarn-aws, optional: true}
          # A new node answers nothing while it waits for PostgreSQL or migrates it.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 45
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 3
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: admin-secret, mountPath: /etc/tarn, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: admin-secret
          secret:
            secretName: tarn
            defaultMode: 288 # 0440
            items:
              - {key: admin-secret, path: admin-secret}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: tarn
spec:
  selector: {app.kubernetes.io/name: tarn}
  ports:
    - {name: http, port: 8181, targetPort: http}
