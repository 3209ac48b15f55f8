# Four pods test one API and write to a volume that all can mount. Once the Job has ended, in any
# pod with that volume and the image:
#   restest merge /results/0 /results/1 /results/2 /results/3 --out /results/merged
apiVersion: batch/v1
kind: Job
metadata:
  name: restest
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A shard that finds an error exits with 1. It is not tried again, and the others go on.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      securityContext:
        fsGroup: 65532
      containers:
        - name: restest
          image: restest
          args:
            - run
            - http://api:8080/openapi.json
            - --url=http://api:8080
            - --budget=2m
            # The index counts from 0, and the image has no shell to add 1 in.
            - --shard=$(INDEX)+1/4
            - --out=/results/$(INDEX)
          env:
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          volumeMounts:
            - name: results
              mountPath: /results
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: restest-results
