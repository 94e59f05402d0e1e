AWSTemplateFormatVersion: "2010-09-09"
Description: Lets an eks-descheduler deployment in another account find and sign in to this account's EKS clusters

Parameters:
  FunctionRoleArn:
    Type: String
    Description: The FunctionRoleArn output of the eks-descheduler stack
    AllowedPattern: '^arn:aws[a-z-]*:iam::\d{12}:role/.+$'
  ExternalId:
    Type: String
    Description: The externalId that the cluster list gives for this account
    MinLength: 2
    MaxLength: 1224
    AllowedPattern: '^[\w+=,.@:/-]+$'
  RoleName:
    Type: String
    Default: eks-descheduler
  ClusterName:
    Type: String
    Default: ""
    Description: A cluster in this region to give an access entry. Enrol any others with aws eks create-access-entry.

Conditions:
  HasCluster: !Not [!Equals [!Ref ClusterName, ""]]

Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Ref RoleName
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          # Naming the role in a condition, not as the principal, keeps the trust when that role is made anew.
          - Effect: Allow
            Principal:
              AWS: !Select [4, !Split [":", !Ref FunctionRoleArn]]
            Action: sts:AssumeRole
            Condition:
              ArnEquals: { aws:PrincipalArn: !Ref FunctionRoleArn }
              StringEquals: { sts:ExternalId: !Ref ExternalId }
      Policies:
        # This only finds clusters. Each one grants access itself, with an access entry.
        - PolicyName: find-clusters
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [eks:DescribeCluster]
                Resource: [!Sub "arn:${AWS::Partition}:eks:*:${AWS::AccountId}:cluster/*"]
              - Effect: Allow
                Action: [eks:ListClusters]
                Resource: ["*"]

  AccessEntry:
    Type: AWS::EKS::AccessEntry
    Condition: HasCluster
    Properties:
      ClusterName: !Ref ClusterName
      PrincipalArn: !GetAtt Role.Arn
      KubernetesGroups: [eks-descheduler]

Outputs:
  RoleArn:
    Description: The roleArn for this account's entries in the cluster list
    Value: !GetAtt Role.Arn
