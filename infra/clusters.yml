# The clusters of a fleet, used when `npm run deploy` is given no --param cluster. See docs/deploying.md.

clusters:
  # - prod-eu
  # - arn:aws:eks:us-east-1:111122223333:cluster/prod-us
  # - name: payments
  #   region: eu-central-1
  #   roleArn: arn:aws:iam::444455556666:role/eks-descheduler
  #   externalId: payments-7f3a
  #   policy: ssm:/eks-descheduler/payments
  #   dryRun: true
  # - name: on-premises
  #   kubeconfigSecret: eks-descheduler/on-premises

discover:
  # - tags: { descheduler: enabled }
  #   regions: [eu-west-1, us-east-1]
