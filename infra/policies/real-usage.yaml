# yaml-language-server: $schema=../policy.schema.json
#
# Balances on what nodes really use, as metrics-server measures it, and not on what their pods request.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
maxNoOfPodsToEvictPerNode: 3
metricsProviders:
  - source: KubernetesMetrics
profiles:
  - name: real-usage
    pluginConfig:
      - name: LowNodeUtilization
        args:
          thresholds: { cpu: 30, memory: 40 }
          targetThresholds: { cpu: 70, memory: 80 }
          metricsUtilization:
            source: KubernetesMetrics
    plugins:
      balance:
        enabled: [LowNodeUtilization]
