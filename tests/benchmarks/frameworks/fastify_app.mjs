// A correct ticket API in Fastify, with the document that @fastify/swagger generates.
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import multipart from "@fastify/multipart";
import swagger from "@fastify/swagger";
import Fastify from "fastify";

const app = Fastify();
const token = randomUUID();
const tickets = new Map();
const securitySchemes = { bearer: { type: "http", scheme: "bearer" } };
await app.register(swagger, { openapi: { components: { securitySchemes } } });
await app.register(multipart, { attachFieldsToBody: true });

// The multipart parser throws plain errors at a malformed form, which would be answered 500.
app.setErrorHandler((error, request, answer) =>
  answer.code(error.statusCode ?? (request.isMultipart() ? 400 : 500)).send({ message: error.message }),
);

const text = { type: "string", minLength: 1, maxLength: 80 };
const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const fields = {
  title: text,
  urgency: { type: "string", nullable: true, enum: ["low", "high", null] },
  contact: { anyOf: [object({ email: { type: "string", format: "email" } }), object({ desk: text })] },
};
const ticket = object({ id: { type: "string", format: "uuid" }, ...fields }, ["id", "title"]);
const params = object({ id: { type: "string", format: "uuid" } });
const refuse = (statusCode, message) => {
  throw Object.assign(new Error(message), { statusCode });
};
const find = (request) => tickets.get(request.params.id) ?? refuse(404, "no such ticket");

function route(method, url, schema, status, reply, handle) {
  const response = { [status]: reply, "4xx": object({ message: { type: "string" } }) };
  const isOpen = url === "/login";
  app.route({
    method,
    url,
    schema: { ...schema, response, security: isOpen ? [] : [{ bearer: [] }] },
    onRequest: async (request) => {
      if (!isOpen && request.headers.authorization !== `Bearer ${token}`) refuse(401, "sign in");
    },
    handler: async (request, answer) => answer.code(status).send(await handle(request)),
  });
}

route("POST", "/login", { body: object({ username: text, password: text }) }, 200, object({ token: text }), ({ body }) =>
  body.username === "cook" && body.password === "Open-up-7" ? { token } : refuse(401, "wrong password"),
);
const paging = { limit: { type: "integer", minimum: 1, maximum: 50, default: 20 }, page: { type: "integer", minimum: 1, default: 1 } };
route("GET", "/tickets", { querystring: object(paging, []) }, 200, { type: "array", items: ticket }, ({ query }) =>
  [...tickets.values()].slice((query.page - 1) * query.limit, query.page * query.limit),
);
route("POST", "/tickets", { body: object(fields, ["title"]) }, 201, ticket, ({ body }) => {
  const id = randomUUID();
  return tickets.set(id, { ...body, id }).get(id);
});
route("GET", "/tickets/:id", { params }, 200, ticket, find);
route("PATCH", "/tickets/:id", { params, body: object(fields, []) }, 200, ticket, (request) =>
  Object.assign(find(request), request.body, request.params),
);
route("DELETE", "/tickets/:id", { params }, 204, { type: "null" }, (request) => void tickets.delete(find(request).id));

// The parser hands over a file as an object, so only the document may call it a string.
const form = (file) => ({ params, consumes: ["multipart/form-data"], body: object({ file }) });
app.addHook("onRoute", (options) => {
  const described = form({ type: "string", format: "binary" });
  options.config = { swaggerTransform: ({ schema, url }) => ({ schema: { ...schema, ...described }, url }) };
});
route("POST", "/tickets/:id/files", form({ type: "object" }), 201, object({ size: { type: "integer" } }), async (request) => {
  find(request);
  return { size: (await (request.body.file.toBuffer?.() ?? refuse(400, "file is no file"))).length };
});

await app.ready();
writeFileSync("openapi.json", JSON.stringify(app.swagger()));
await app.listen({ host: "127.0.0.1", port: Number(process.argv[2]) });
