import { deliverWrites } from '../harness/arrival.js';
import { graphileWorker, noTrigger, notifyTrigger, pgwake, startDelivery } from '../harness/contenders.js';
import { INSERT_ONE } from '../harness/items.js';
import { FLAT_OUT, write } from '../harness/writers.js';
import { atLeast } from '../report/targets.js';

export const title = 'single-row inserts from 32 clients, with delivery running on the same cores';

/** Each run has new connections, whose first captured write takes about 10 ms. In a short run that shows. */
const SECONDS = 8;

export async function run(lab) {
  const results = await lab.compare([pgwake, noTrigger, notifyTrigger, graphileWorker], async (trial, contender) => {
    const consumer = await startDelivery(trial, contender);
    const insertRate = async (seconds) => {
      await trial.asSuperuser('checkpoint');
      const options = { ...FLAT_OUT, seconds };
      return consumer ? (await deliverWrites(trial, consumer, options)).writeRate : write(trial, INSERT_ONE, options);
    };
    await insertRate(1);
    const local = await insertRate(lab.seconds(SECONDS));
    // A flush then takes a millisecond longer, as on network storage or with a synchronous standby.
    await trial.asSuperuser(
      `alter role ${trial.name} set commit_delay = 1000; alter role ${trial.name} set commit_siblings = 0`,
    );
    return { local, slow: await insertRate(lab.seconds(SECONDS)) };
  });

  const [ours, bare, notify, graphile] = results;
  return {
    tables: [
      {
        chart: 'Inserts per second, 32 clients, 1 ms commit flush',
        columns: ['inserts per second', '1 ms flush', 'local disk'],
        rows: results.map((r) => [r.name, r.slow, r.local]),
      },
    ],
    targets: [
      atLeast('1 ms flush ÷ a NOTIFY trigger', ours.slow / notify.slow, 15, 20),
      atLeast("1 ms flush ÷ graphile-worker's add_job trigger", ours.slow / graphile.slow, 15, 20),
      atLeast('local disk ÷ no trigger', ours.local / bare.local, 0.5, 0.8),
    ],
  };
}
