# verdicts_linux_test.go has what muster must say of each of these.
# The annotations tell a simulated node what it cannot read from a command.
apiVersion: apps/v1
kind: Deployment
metadata: {name: good}
spec:
  selector: {matchLabels: {app: good}}
  template:
    metadata: {labels: {app: good}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/busybox:1
        livenessProbe: {httpGet: {path: /, port: 8080}, timeoutSeconds: 10}
---
apiVersion: batch/v1
kind: Job
metadata: {name: good-job}
spec:
  backoffLimit: 0
  template:
    metadata: {labels: {app: good-job}}
    spec:
      restartPolicy: Never
      containers:
      - name: app
        image: localhost:5000/busybox:1
        command: ['true']
---
# It fails twice, as while its database starts.
apiVersion: apps/v1
kind: Deployment
metadata: {name: slow-database}
spec:
  selector: {matchLabels: {app: slow-database}}
  template:
    metadata:
      labels: {app: slow-database}
      annotations: {sandbox.muster.dev/exit-code: '1', sandbox.muster.dev/run-for: 2s, sandbox.muster.dev/crashes: '2'}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: state, emptyDir: {}}]
      containers:
      - name: app
        image: localhost:5000/busybox:1
        command: [sh, -c, 'echo >>/state/runs; sleep 2; [ $(wc -l </state/runs) -gt 2 ] && exec httpd -f -p 8080']
        volumeMounts: [{name: state, mountPath: /state}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: exits-later}
spec:
  selector: {matchLabels: {app: exits-later}}
  template:
    metadata: {labels: {app: exits-later}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/busybox:1
        command: [sh, -c, sleep 25; exit 1]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: liveness}
spec:
  selector: {matchLabels: {app: liveness}}
  template:
    metadata: {labels: {app: liveness}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/busybox:1
        livenessProbe: {httpGet: {path: /no-such-page, port: 8080}, timeoutSeconds: 5}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: evicted}
spec:
  selector: {matchLabels: {app: evicted}}
  template:
    metadata:
      labels: {app: evicted}
      annotations: {sandbox.muster.dev/evict-after: 15s}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/busybox:1
        command: [sh, -c, head -c 20000000 /dev/zero >/tmp/cache; exec httpd -f -p 8080]
        resources: {limits: {ephemeral-storage: 5Mi}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: runs-fail}
spec:
  schedule: '* * * * *'
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata: {labels: {app: runs-fail}}
        spec:
          restartPolicy: Never
          containers:
          - name: app
            image: localhost:5000/busybox:1
            command: [sh, -c, exit 4]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: runs-cannot-start}
spec:
  schedule: '* * * * *'
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata: {labels: {app: runs-cannot-start}}
        spec:
          restartPolicy: Never
          containers:
          - name: app
            image: localhost:5000/no-such-image:1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: bad-image}
spec:
  selector: {matchLabels: {app: bad-image}}
  template:
    metadata: {labels: {app: bad-image}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/no-such-image:1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: exits-at-once}
spec:
  selector: {matchLabels: {app: exits-at-once}}
  template:
    metadata:
      labels: {app: exits-at-once}
      annotations: {sandbox.muster.dev/termination-message: cannot reach db}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/busybox:1
        command: [sh, -c, echo cannot reach db >/dev/termination-log; exit 3]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-room}
spec:
  selector: {matchLabels: {app: no-room}}
  template:
    metadata: {labels: {app: no-room}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/busybox:1
        resources: {requests: {cpu: '1000'}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-settings}
spec:
  selector: {matchLabels: {app: no-settings}}
  template:
    metadata: {labels: {app: no-settings}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/busybox:1
        envFrom: [{configMapRef: {name: settings}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: rejected}
spec:
  selector: {matchLabels: {app: rejected}}
  template:
    metadata: {labels: {app: rejected}}
    spec:
      terminationGracePeriodSeconds: 1
      securityContext: {sysctls: [{name: net.core.somaxconn, value: '1024'}]}
      containers:
      - name: app
        image: localhost:5000/busybox:1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: post-start}
spec:
  selector: {matchLabels: {app: post-start}}
  template:
    metadata: {labels: {app: post-start}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/busybox:1
        lifecycle: {postStart: {exec: {command: ['false']}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: startup}
spec:
  selector: {matchLabels: {app: startup}}
  template:
    metadata: {labels: {app: startup}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/busybox:1
        startupProbe: {httpGet: {path: /no-such-page, port: 8080}, periodSeconds: 5, timeoutSeconds: 5}
---
apiVersion: batch/v1
kind: Job
metadata: {name: job-with-sidecar}
spec:
  backoffLimit: 0
  template:
    metadata: {labels: {app: job-with-sidecar}}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      initContainers: [{name: proxy, image: 'localhost:5000/busybox:1', restartPolicy: Always}]
      containers:
      - name: main
        image: localhost:5000/busybox:1
        command: [sh, -c, sleep 2; exit 5]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unready}
spec:
  selector: {matchLabels: {app: unready}}
  template:
    metadata: {labels: {app: unready}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/busybox:1
        readinessProbe: {httpGet: {path: /no-such-page, port: 8080}, timeoutSeconds: 5}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gate}
spec:
  selector: {matchLabels: {app: gate}}
  template:
    metadata: {labels: {app: gate}}
    spec:
      terminationGracePeriodSeconds: 1
      readinessGates: [{conditionType: example.com/balancer}]
      containers:
      - name: app
        image: localhost:5000/busybox:1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: endless-init}
spec:
  selector: {matchLabels: {app: endless-init}}
  template:
    metadata: {labels: {app: endless-init}}
    spec:
      terminationGracePeriodSeconds: 1
      initContainers: [{name: wait-for-db, image: 'localhost:5000/busybox:1', command: [sleep, inf]}]
      containers:
      - name: app
        image: localhost:5000/busybox:1
