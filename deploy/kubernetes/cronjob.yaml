apiVersion: batch/v1
kind: CronJob
metadata:
  name: netensemble-nightly
spec:
  schedule: "0 1 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 4
      podFailurePolicy:
        rules:
          - action: Ignore # an evicted run is resumed
            onPodConditions: [{type: DisruptionTarget}]
          - action: FailJob # bad input, time up or store in use: no new try tonight
            onExitCodes: {operator: In, values: [2, 3, 4]}
      template:
        spec:
          automountServiceAccountToken: false
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            fsGroup: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: run
              image: netensemble
              command:
                - netensemble
                - run
                - study.toml
                - --store=$(STORE)
                - --scheduler=tls://netensemble-scheduler:8786
                - --max-time=6h
              envFrom:
                - configMapRef: {name: netensemble}
                - secretRef: {name: netensemble-s3}
              resources:
                requests: {cpu: "1", memory: 2Gi}
                limits: {memory: 2Gi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: tls, mountPath: /tls, readOnly: true}
                - {name: study, mountPath: /work, readOnly: true}
          volumes:
            - name: tls
              secret: {secretName: netensemble-tls, defaultMode: 0440}
            - name: study
              persistentVolumeClaim: {claimName: netensemble-study}
