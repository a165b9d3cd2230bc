import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT, linkCheckout } from '../support/checkout.js';
import { startProcess } from '../support/processes.js';

/** Makes `folder` a project that has pgwake installed, with these fixtures, and runs tsc in it. */
export async function compile(folder, fixtures, { type = 'module', ...compilerOptions } = {}) {
  linkCheckout(folder, ['zod', '@types']);
  for (const name of ['expect.ts', ...fixtures])
    cpSync(join(CHECKOUT, 'test/types/fixtures', name), join(folder, name));
  const strict = { strict: true, noEmit: true, module: 'nodenext', target: 'es2023', types: ['node'] };
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ type }));
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions: { ...strict, ...compilerOptions } }));
  const { code, output } = await startProcess(join(CHECKOUT, 'node_modules/.bin/tsc'), [], { cwd: folder }).exited;
  return { code, output };
}

export const COMPILES = { code: 0, output: '' };
