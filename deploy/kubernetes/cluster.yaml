# A Dask cluster that only holders of the certificate can use.
apiVersion: v1
kind: Service
metadata:
  name: netensemble-scheduler
spec:
  selector: {app: netensemble, role: scheduler}
  ports:
    - port: 8786
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: netensemble-scheduler
spec:
  selector:
    matchLabels: {app: netensemble, role: scheduler}
  template:
    metadata:
      labels: {app: netensemble, role: scheduler}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: scheduler
          image: netensemble
          command:
            - dask
            - scheduler
            - --protocol=tls
            - --host=$(POD_IP)
            - --port=8786
            - --no-dashboard
            - --dashboard-address=127.0.0.1:0
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          envFrom:
            - configMapRef: {name: netensemble}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: netensemble-tls, defaultMode: 0440}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: netensemble-worker
spec:
  selector:
    matchLabels: {app: netensemble, role: worker}
  template:
    metadata:
      labels: {app: netensemble, role: worker}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: netensemble
          command:
            - dask
            - worker
            - tls://netensemble-scheduler:8786
            - --host=$(POD_IP)
            - --nthreads=4
            - --memory-limit=0
            - --no-dashboard
            - --dashboard-address=127.0.0.1:0
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          envFrom:
            - configMapRef: {name: netensemble}
            - secretRef: {name: netensemble-s3}
          resources:
            requests: {cpu: "4", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: netensemble-tls, defaultMode: 0440}
