import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { strFromU8, unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { SECRET_ARN } from '../support/aws-server.js';
import { createService, osls, packageService, VARIANTS } from './service.js';

const ofType = ({ Resources }, type) =>
  Object.values(Resources).flatMap(({ Type, Properties }) => (Type === `AWS::${type}` ? [Properties] : []));
const statementsOf = (role) => role.Policies[0].PolicyDocument.Statement;
const actionsOf = (role) => statementsOf(role.Properties).flatMap(({ Action }) => Action);
const variablesOf = (lambda) => lambda.Properties.Environment.Variables;

function codeOf(folder, name) {
  return strFromU8(unzipSync(readFileSync(join(folder, `.serverless/pgwake-${name}.zip`)))[`pgwake-${name}.mjs`]);
}

test('the usual stack is capped, encrypted, ordered after apply and watched, with no needless wildcard', async () => {
  const template = await packageService(createService(VARIANTS.usual));
  const { Resources } = template;

  const arm = {
    Runtime: 'nodejs24.x',
    Architectures: ['arm64'],
    VpcConfig: { SubnetIds: ['subnet-0000000a', 'subnet-0000000b'] },
  };
  expect(ofType(template, 'Lambda::Function')).toMatchObject([arm, arm, arm]);
  expect(ofType(template, 'Lambda::EventSourceMapping')).toMatchObject([
    {
      BatchSize: 1,
      MaximumBatchingWindowInSeconds: 0,
      FunctionResponseTypes: ['ReportBatchItemFailures'],
      ScalingConfig: { MaximumConcurrency: 4 },
    },
  ]);
  expect(variablesOf(Resources.PgwakeSweepLambdaFunction).PGWAKE_CONCURRENCY).toBe('4');
  expect(ofType(template, 'SQS::Queue')).toMatchObject([
    { SqsManagedSseEnabled: true, VisibilityTimeout: 360, RedrivePolicy: { maxReceiveCount: 3 } },
    { SqsManagedSseEnabled: true },
  ]);
  for (const id of ['PgwakeConsumeLambdaFunction', 'PgwakeSweepLambdaFunction', 'PgwakeListenerService']) {
    expect(Resources[id].DependsOn).toContain('PgwakeApply');
  }

  const statements = ofType(template, 'IAM::Role').flatMap(statementsOf);
  const onEverything = statements.filter(({ Resource }) => JSON.stringify(Resource).includes('*'));
  expect(new Set(onEverything.flatMap(({ Action }) => Action.map((name) => name.split(':')[0])))).toEqual(
    new Set(['ec2']),
  );
  expect(statements.flatMap(({ Action }) => Action).join()).not.toContain('*');

  const alarms = ofType(template, 'CloudWatch::Alarm');
  expect(Object.fromEntries(alarms.map((alarm) => [alarm.MetricName, alarm.TreatMissingData]))).toEqual({
    OldestAge: 'breaching',
    Sweeps: 'breaching',
    ListenerPresent: 'ignore',
    LogBytes: 'ignore',
    Parked: 'ignore',
    CaptureFaults: 'ignore',
    ApproximateNumberOfMessagesVisible: 'notBreaching',
  });
  for (const { AlarmActions } of alarms) expect(AlarmActions).toEqual([VARIANTS.usual.pgwake.alarms.topicArn]);
  const [{ DashboardBody }] = ofType(template, 'CloudWatch::Dashboard');
  expect(JSON.parse(DashboardBody['Fn::Sub']).widgets[0].properties.alarms).toHaveLength(alarms.length);
});

test('sweep-only mode has no part that is always on, and its alarms allow for the interval', async () => {
  const template = await packageService(createService(VARIANTS.sweepOnly));
  expect(JSON.stringify(template)).not.toMatch(/AWS::(ECS|SQS)|EventSourceMapping|ListenerPresent|VpcConfig|"ec2:/);
  expect(variablesOf(template.Resources.PgwakeConsumeLambdaFunction).PGWAKE_SWEEP_ONLY).toBe('true');
  expect(ofType(template, 'Events::Rule')).toMatchObject([{ ScheduleExpression: 'rate(60 minutes)' }]);
  expect(template.Resources.PgwakeSweepAlarm.Properties).toMatchObject({ Period: 3600, EvaluationPeriods: 3 });
});

test("handlers get the service's variables and rights, beside its own functions, and the listener gets neither", async () => {
  const { Resources } = await packageService(createService(VARIANTS.customised, { 'admin.js': '' }));
  expect(Resources.AdminLambdaFunction.Properties.Handler).toBe('admin.handler');
  expect(variablesOf(Resources.PgwakeConsumeLambdaFunction)).toMatchObject({
    BILLING_QUEUE_URL: { Ref: 'Billing' },
    DATABASE_URL: 'postgres://other.test/app',
    PGWAKE_DATABASE_URL: 'postgres://feed@db.test/shop',
    DATABASE_IAM_AUTH: 'true',
  });
  expect(actionsOf(Resources.PgwakeConsumeRole)).toEqual(expect.arrayContaining(['ses:SendEmail', 'sqs:SendMessage']));
  expect(actionsOf(Resources.PgwakeSweepRole)).not.toContain('sqs:SendMessage');
  expect(actionsOf(Resources.PgwakeListenerRole)).toEqual([
    'sqs:SendMessage',
    'sqs:GetQueueAttributes',
    'rds-db:connect',
  ]);
  expect(JSON.stringify(Resources.PgwakeListenerRole)).toContain('":dbuser:","db-ABC","/feed"');
  expect(JSON.stringify(Resources.PgwakeListenerExecutionRole)).toContain(':repository/team/listener"');
  expect(Resources.PgwakeListenerTask.Properties.ContainerDefinitions).toHaveLength(1);
  expect(JSON.stringify(Resources.PgwakeListenerTask)).not.toMatch(/other.test|BILLING/);
});

test('apply runs again when a file that the config imports changes, and the listener is left as it is', async () => {
  const folder = createService(VARIANTS.usual, {
    'pgwake.config.ts': `import { topics } from './topics.js';
      export default { schema: 'Feed', subscriptions: { all: { topics, handler() {} } } };`,
    'topics.ts': `export const topics: string[] = ['t'];`,
  });
  const [first, same] = [await packageService(folder), await packageService(folder)];
  appendFileSync(join(folder, 'topics.ts'), `topics.push('u');`);
  const changed = await packageService(folder);
  expect(same.Resources.PgwakeApply).toEqual(first.Resources.PgwakeApply);
  expect(changed.Resources.PgwakeApply).not.toEqual(first.Resources.PgwakeApply);
  expect(changed.Resources.PgwakeListenerTask).toEqual(first.Resources.PgwakeListenerTask);
  expect(JSON.stringify(first.Resources.PgwakeListenerTask)).toContain('{"Name":"PGWAKE_SCHEMA","Value":"feed"}');
});

test('a bundle holds one pgwake, the SDK clients that the config uses, and no development tool', async () => {
  const folder = createService(VARIANTS.sweepOnly, {
    'pgwake.config.ts': `import { defineConfig, sqs } from 'pgwake';
      export default defineConfig({ subscriptions: { all: { topics: ['t'], handler: sqs({ queueUrl: process.env.Q }) } } });`,
  });
  await packageService(folder);
  const code = codeOf(folder, 'consume');
  expect(code).toContain('SQSClient');
  expect(code).not.toMatch(/SNSClient|EventBridgeClient|LambdaClient/);
  expect(code.match(/name=\s*"PgwakeError"/g)).toHaveLength(1);
  for (const name of ['consume', 'sweep', 'admin']) {
    expect(codeOf(folder, name)).not.toMatch(/esbuild|jiti|commander|fauxqs|initdb/);
  }
});

test('packaging warns of a destination that would not deliver, and not of values that only the deploy knows', async () => {
  const environment = { TOPIC: { Ref: 'Topic' }, HOOK: '{{resolve:ssm:hook}}', SECRET: '{{resolve:ssm:secret}}' };
  const config = `import { sns, sqs, webhook } from 'pgwake';
    const { QUEUE, TOPIC, HOOK, SECRET } = process.env;
    export default { subscriptions: {
      unset: { topics: ['t'], handler: sqs({ queueUrl: QUEUE }) },
      malformed: { topics: ['t'], handler: sns({ topicArn: 'orders' }) },
      referred: { topics: ['t'], handler: sns({ topicArn: TOPIC }) },
      resolved: { topics: ['t'], handler: webhook({ url: new URL('orders', HOOK).href, secret: SECRET }) },
    } };`;
  const pgwake = { ...VARIANTS.sweepOnly.pgwake, environment };
  const folder = createService({ pgwake }, { 'pgwake.config.ts': config });
  const { code, output } = await osls(folder, ['package'], { QUEUE: 'http://127.0.0.1:9/1/only-in-the-shell' });
  expect(code, output).toBe(0);
  expect(output.match(/".*cannot deliver.*/g)).toEqual([
    expect.stringMatching(/^"unset".*has no `queueUrl`.*pgwake.environment/),
    expect.stringMatching(/^"malformed".*needs a topic's ARN/),
  ]);
});

test.each([
  ['a missing subnet', { pgwake: { database: { secretArn: SECRET_ARN } } }, {}, /pgwake.vpc: is missing/],
  [
    'a wrong config',
    VARIANTS.usual,
    { 'pgwake.config.ts': 'export default { tabels: {} }' },
    /unknown option "tabels"/,
  ],
  [
    'a variable that only the shell has',
    VARIANTS.usual,
    { 'pgwake.config.ts': `if (!process.env.TOKEN) throw new Error('TOKEN is not set'); export default {}` },
    /TOKEN is not set/,
  ],
  ['a config that exits', VARIANTS.usual, { 'pgwake.config.ts': 'process.exit(3)' }, /exited with code 3/],
  [
    'a file that is no certificate',
    { pgwake: { database: { secretArn: SECRET_ARN, caFile: 'ca.pem' }, listener: false } },
    { 'ca.pem': 'text' },
    /caFile: no certificate in .*ca.pem/,
  ],
])('%s is named when packaging, with no stack trace', async (_name, sections, files, message) => {
  const { code, output } = await osls(createService(sections, files), ['package'], { TOKEN: 'set' });
  expect(code).toBe(1);
  expect(output).toMatch(message);
  expect(output).not.toMatch(/^\s+at /m);
});
