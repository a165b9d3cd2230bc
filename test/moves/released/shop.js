/** The config of the recorded database. `handlerOf` takes a subscription's name. */
export const shopConfig = (handlerOf) => ({
  tables: {
    orders: { exclude: ['secret'] },
    readings: {},
    outbox: { outbox: { topic: 'type', payload: 'body' } },
  },
  subscriptions: {
    search: { topics: ['orders'], shards: 2, handler: handlerOf('search') },
    meter: { topics: ['readings'], handler: handlerOf('meter') },
    mail: { topics: ['note'], shards: 4, handler: handlerOf('mail') },
  },
});
