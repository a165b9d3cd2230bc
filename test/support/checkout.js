import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

/** Installs this pgwake in a project folder, and those of its packages that are named. */
export function linkCheckout(folder, packages = []) {
  const installed = join(folder, 'node_modules');
  mkdirSync(installed, { recursive: true });
  symlinkSync(CHECKOUT, join(installed, 'pgwake'));
  for (const name of packages) symlinkSync(join(CHECKOUT, 'node_modules', name), join(installed, name));
  return folder;
}
