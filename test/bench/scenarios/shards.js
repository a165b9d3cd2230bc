import { pgwake, raceBacklog } from '../harness/contenders.js';
import { apply, startConsume } from '../harness/pgwake.js';
import { atMost, fitsLambda, staysFlat } from '../report/targets.js';

export const title = 'one backlog in 1 to 64 shards';

const CASES = [
  { shards: 1, consumers: 4 },
  { shards: 4, consumers: 4 },
  { shards: 16, consumers: 4 },
  { shards: 64, consumers: 4 },
  { shards: 64, consumers: 1 },
];

export async function run(lab) {
  const results = await lab.compare(CASES, (trial, { shards, consumers }) => {
    const install = () => apply(trial, { subscriptions: { main: { shards } } });
    const drain = () => startConsume(trial, { BENCH_CONSUMERS: consumers });
    return raceBacklog(trial, { ...pgwake, install, drain }, { rows: lab.rows(300_000) });
  });
  const [one, , , many] = results;
  const cpu = (r) => r.cpuMicros + r.postgresMicros;
  return {
    tables: [
      {
        columns: [
          'shards',
          'consumers',
          'events per second',
          'Node CPU, µs per event',
          'Postgres CPU, µs per event',
          'peak MB',
        ],
        rows: results.map((r) => [r.shards, r.consumers, r.rate, r.cpuMicros, r.postgresMicros, r.peakMegabytes]),
      },
    ],
    targets: [
      staysFlat('time per event, 64 ÷ 1, with 4 consumers', one.rate / many.rate),
      atMost('CPU per event, the same', cpu(many) / cpu(one), undefined, 1.5),
      fitsLambda(results),
    ],
  };
}
