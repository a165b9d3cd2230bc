import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CHECKOUT } from '../../support/checkout.js';

/** Each run has its own copy of the build, which a defect may be put into and a rebuild does not disturb. */
export function copyProduct(folder) {
  for (const path of ['dist', 'package.json']) cpSync(join(CHECKOUT, path), join(folder, path), { recursive: true });
  symlinkSync(join(CHECKOUT, 'node_modules'), join(folder, 'node_modules'));
}

export const importProduct = (folder, path) => import(pathToFileURL(join(folder, 'dist', path)).href);
