# yaml-language-server: $schema=../policy.schema.json
#
# Empties the underused nodes that an autoscaler cannot remove, so that it can. Their pods go to any fuller node.
# Choose the nodes with a label of your own, or put their node group's label in the selector:
#
#   kubectl label node NODE example.com/scale-down=blocked
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
maxNoOfPodsToEvictTotal: 50
profiles:
  - name: blocked-nodes
    nodeSelector: example.com/scale-down=blocked
    pluginConfig:
      - name: DefaultEvictor
        args:
          podProtections:
            # Local storage is what usually blocks such a node. With this protection off, an evicted pod loses all
            # that is in its emptyDir volumes, and what it wrote to a hostPath stays behind and goes with the node.
            defaultDisabled: [PodsWithLocalStorage]
      - name: HighNodeUtilization
        args:
          thresholds: { cpu: 40, memory: 40 }
          # EKS's default scheduler prefers the emptiest node, which is the one being emptied. The taint steers the
          # replacements away. It needs the role in infra/rbac-packing-taint.yml.
          packingTaint: true
    plugins:
      balance:
        enabled: [HighNodeUtilization]

  # Here local storage is still protected.
  - name: everywhere
    pluginConfig:
      - name: RemovePodsViolatingNodeTaints
      - name: RemovePodsViolatingTopologySpreadConstraint
    plugins:
      deschedule:
        enabled: [RemovePodsViolatingNodeTaints]
      balance:
        enabled: [RemovePodsViolatingTopologySpreadConstraint]
