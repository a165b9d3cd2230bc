import { awaitArrival, written } from '../harness/arrival.js';
import { pgwakeConsume, raceBacklog } from '../harness/contenders.js';
import { createItems, fill } from '../harness/items.js';
import { apply, LAMBDA_HEAP, runCli, startPipeline } from '../harness/pgwake.js';
import { timed } from '../harness/statistics.js';
import { atLeast, staysFlat } from '../report/targets.js';

export const title = '`pgwake backfill` through the listener and SQS, beside the drain of a backlog';

async function backfill(trial, rows, env) {
  await createItems(trial);
  await fill(trial, rows);
  await apply(trial);
  const consumer = await startPipeline(trial, { where: `id > ${rows}`, env });
  const expected = await written(trial);
  await trial.settle();
  const { value, seconds } = await timed(async () => ({
    command: await runCli(trial, 'backfill', 'main'),
    consumer: await awaitArrival(trial, consumer, { expected }),
  }));
  return {
    rate: expected.count / (seconds - value.command.startUpSeconds),
    peakMegabytes: value.consumer.peakMegabytes,
    commandMegabytes: value.command.peakMegabytes,
  };
}

export async function run(lab) {
  const rows = lab.rows(300_000);
  const cases = [
    { name: 'drain', rows, measure: (trial) => raceBacklog(trial, pgwakeConsume, { rows }) },
    { name: 'backfill', rows, measure: backfill },
  ];
  const measure = (trial, item) => item.measure(trial, item.rows, item.env);
  const [drain, usual] = await lab.compare(cases, measure);
  // With no limit V8 goes on enlarging its heap, which would hide whether pgwake itself holds more.
  const limited = [rows, 5 * rows].map((rows) => ({
    name: 'backfill, 512 MB heap',
    rows,
    env: LAMBDA_HEAP,
    measure: backfill,
  }));
  const [small, large] = await lab.compare(limited, measure, 1);

  return {
    tables: [
      {
        columns: ['', 'rows', 'rows per second', "consumer's peak MB", "command's peak MB"],
        rows: [drain, usual, small, large].map((r) => [r.name, r.rows, r.rate, r.peakMegabytes, r.commandMegabytes]),
      },
    ],
    targets: [
      atLeast('backfill ÷ drain', usual.rate / drain.rate, 0.5),
      staysFlat("consumer's memory, the larger ÷ the smaller", large.peakMegabytes / small.peakMegabytes),
      staysFlat("command's memory, the same", large.commandMegabytes / small.commandMegabytes),
    ],
  };
}
