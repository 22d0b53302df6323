# Set the image, the store and the workers here, then: kubectl apply -k deploy/kubernetes
# docs/deploy.md names the two secrets and the volume claim that must exist.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - cluster.yaml
  - job.yaml # one sweep now
  - cronjob.yaml # and every night

images:
  - name: netensemble
    newName: registry.example.org/netensemble
    newTag: 0.1.0

replicas:
  - name: netensemble-worker
    count: 8

configMapGenerator:
  - name: netensemble
    options: {disableNameSuffixHash: true}
    literals:
      - STORE=s3://my-bucket/sweep.zarr
      - DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION=True
      - DASK_DISTRIBUTED__COMM__TLS__CA_FILE=/tls/tls.crt
      - DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT=/tls/tls.crt
      - DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY=/tls/tls.key
      - DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT=/tls/tls.crt
      - DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__KEY=/tls/tls.key
      - DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT=/tls/tls.crt
      - DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY=/tls/tls.key
