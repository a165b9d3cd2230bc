# The example shop of pgwake.config.ts, as a service. See docs/deployment.md.
#
#   npx osls deploy --param secretArn=arn:... --param subnetIds=subnet-a,subnet-b --param securityGroupIds=sg-c
service: shop

provider:
  name: aws
  region: ${env:AWS_REGION, 'us-east-1'}

plugins:
  - pgwake/serverless

pgwake:
  database:
    secretArn: ${param:secretArn}
    url: ${param:databaseUrl, ''} # only if the secret names no host
  vpc:
    subnetIds: ${param:subnetIds}
    securityGroupIds: ${param:securityGroupIds}
  alarms:
    topicArn: ${param:alarmTopicArn, ''}

params:
  # Made-up values, with which `npm run package` needs no AWS account.
  example:
    secretArn: arn:aws:secretsmanager:us-east-1:123456789012:secret:shop-AbCdEf
    subnetIds: subnet-0123456789abcdef0,subnet-0123456789abcdef1
    securityGroupIds: sg-0123456789abcdef0
    alarmTopicArn: arn:aws:sns:us-east-1:123456789012:on-call
