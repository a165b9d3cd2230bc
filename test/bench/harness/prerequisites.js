import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { tool } from '../../support/tools.js';

/** Lambda runs Node 24 and the peers need a recent one. On an older Node this runs the command again, and exits. */
export async function rerunUnderNode24() {
  if (Number.parseInt(process.versions.node, 10) >= 24) return;
  const node = await tool('node24', 'node');
  process.exit(spawnSync(node, process.argv.slice(1), { stdio: 'inherit' }).status ?? 1);
}

/** A service has this folder beside its config, and the command line caches the compiled config there. */
export function makePackagesFolder() {
  mkdirSync(new URL('../processes/node_modules', import.meta.url), { recursive: true });
}

export function installPeers() {
  const cwd = new URL('../peers/', import.meta.url);
  if (spawnSync('npm', ['ls'], { cwd }).status === 0) return;
  console.log('Installing the peers in test/bench/peers.');
  execFileSync('npm', ['ci', '--ignore-scripts', '--loglevel=error'], { cwd, stdio: 'inherit' });
}
