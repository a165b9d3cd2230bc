import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import getPort from 'get-port';
import which from 'which';
import { tool } from './tools.js';

async function findProgram() {
  const path = [process.env.PATH, '/usr/sbin'].join(delimiter);
  return (await which('pgbouncer', { path, nothrow: true })) ?? tool('pgbouncer', 'pgbouncer');
}

/** Versions before 1.21 have no support for prepared statements, and refuse the setting that turns it off. */
function withoutPreparedStatements(program) {
  const [, major, minor] = /(\d+)\.(\d+)/.exec(execFileSync(program, ['--version'], { encoding: 'utf8' }));
  return Number(major) > 1 || Number(minor) >= 21 ? 'max_prepared_statements = 0' : '';
}

/**
 * A real PgBouncer on loopback, in transaction mode, before a local server's `url`. Its own `url` leads there through
 * the pooler. The caller calls `stop`.
 */
export async function startPgBouncer(url, { backends = 2 } = {}) {
  const target = new URL(url);
  const program = await findProgram();
  const port = await getPort({ host: '127.0.0.1' });
  const folder = mkdtempSync(join(tmpdir(), 'pgwake-pgbouncer-'));
  const quoted = (text) => `"${decodeURIComponent(text).replaceAll('"', '""')}"`;
  writeFileSync(join(folder, 'users.txt'), `${quoted(target.username)} ${quoted(target.password)}\n`);
  writeFileSync(
    join(folder, 'pgbouncer.ini'),
    `[databases]
* = host=127.0.0.1 port=${target.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = trust
auth_file = users.txt
pool_mode = transaction
default_pool_size = ${backends}
max_client_conn = 500
server_round_robin = 1
server_login_retry = 1
${withoutPreparedStatements(program)}
`,
  );
  // It refuses to run as root, and reads its files again as the other user.
  const user = process.getuid?.() === 0 ? ['-u', 'nobody'] : [];
  chmodSync(folder, 0o755);

  let server;
  let exited;
  const start = () => {
    server = spawn(program, [...user, 'pgbouncer.ini'], { cwd: folder, stdio: ['ignore', 'ignore', 'pipe'] });
    exited = once(server, 'exit');
    return new Promise((resolve, reject) => {
      let log = '';
      const read = (text) => {
        log += text;
        if (!log.includes('process up')) return;
        server.stderr.off('data', read).resume();
        resolve();
      };
      server.stderr.on('data', read);
      exited.then(() => reject(new Error(`PgBouncer did not start:\n${log}`)), reject);
    });
  };
  const kill = () => {
    server.kill('SIGKILL');
    return exited;
  };
  await start();
  return {
    url: Object.assign(new URL(url), { port }).href,
    /** Drops every connection and comes back on the same port. */
    restart: () => kill().then(start),
    stop: () => kill().then(() => rmSync(folder, { recursive: true, force: true })),
  };
}
