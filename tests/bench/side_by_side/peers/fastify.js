// node fastify.js PORT LIMIT
const [port, max] = process.argv.slice(2).map(Number);
const server = require('fastify')();

server
  .register(require('@fastify/rate-limit'), { max, timeWindow: '1 minute', keyGenerator: ({ headers }) => headers['x-api-key'] })
  .after(() => server.get('/v1/ping', (request, reply) => reply.send({ ok: true })));
server.listen({ host: '127.0.0.1', port });
