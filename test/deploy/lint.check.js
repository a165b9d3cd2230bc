import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/checkout.js';
import { startProcess } from '../support/processes.js';
import { tool } from '../support/tools.js';
import { createService, osls, packageService, templateFile, VARIANTS } from './service.js';

/** conda-forge's `cfn-lint` launcher is broken, so its module is run instead. Warnings fail too. */
async function lint(folder) {
  const script = 'from cfnlint.runner import main; main()';
  return startProcess(await tool('aws', 'python'), ['-W', 'ignore', '-c', script, templateFile(folder)]).exited;
}

test("this repository's own service packages offline, and passes cfn-lint", async () => {
  expect(await osls(CHECKOUT, ['package', '--stage', 'example'])).toMatchObject({ code: 0 });
  expect(await lint(CHECKOUT)).toMatchObject({ code: 0, output: '' });
});

test.each(['sweepOnly', 'customised'])('the %s service passes cfn-lint', async (name) => {
  const folder = createService(VARIANTS[name], { 'admin.js': '' });
  await packageService(folder);
  expect(await lint(folder)).toMatchObject({ code: 0, output: '' });
});

test('cfn-lint does catch a fault in such a template', async () => {
  const folder = createService(VARIANTS.usual);
  const template = await packageService(folder);
  delete template.Resources.PgwakeDeadLetterQueue;
  writeFileSync(templateFile(folder), JSON.stringify(template));
  expect((await lint(folder)).output).toContain('PgwakeDeadLetterQueue');
});
