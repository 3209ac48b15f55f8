// Tests an API on loopback whose every text tries to be markup, and leaves all the reports.
// Usage: node hostile-run.mjs RESTEST FOLDER MORE_OPERATIONS
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";

const [restest = "", folder = "", more = "0"] = process.argv.slice(2);
const hostile = "</script><img src=x onerror=alert(1)> ``` [link](http://a.test) ]]> & {0} \u001b[2J\u0000\u202e\uffff";

/** @param {string} operationId @param {object} [rest] */
function operation(operationId, rest = {}) {
  const content = { "application/json": { schema: { type: "object", required: ["id"] } } };
  return { operationId, summary: hostile, responses: { 200: { description: "", content }, "4XX": { description: "" } }, ...rest };
}

const size = { type: "integer", minimum: 1, maximum: 9 };
const schema = { type: "object", required: ["size"], properties: { size } };
const named = { type: "object", required: ["name"], properties: { name: { type: "string" } } };
const paths = {
  "/crash": { get: operation(`crash ${hostile}`, { parameters: [{ name: "q", in: "query", required: true, schema: { type: "string" } }] }) },
  "/lenient": { post: operation("lenient", { requestBody: { required: true, content: { "application/json": { schema } } } }) },
  "/picky": { get: operation("picky", { parameters: [{ name: "size", in: "query", required: true, schema: size }] }) },
  "/things": { post: operation("addThing", { requestBody: { required: true, content: { "application/json": { schema: named } } } }) },
  "/reset": { post: operation("resetAll") },
  "/binary": { get: operation("binary") },
  ...Object.fromEntries(Array.from({ length: Number(more) }, (_, n) => [`/more/n${n}`, { get: operation(`more${n}`) }])),
};

let things = 0;
const server = createServer((request, response) => {
  /** @param {number} status @param {string | Buffer} body */
  const answer = (status, body) => response.writeHead(status, { "content-type": "application/json" }).end(body);
  const path = request.url?.split("?")[0] ?? "";
  request.resume().on("end", () => {
    if (path === "/crash" || path.endsWith("77")) answer(500, JSON.stringify({ message: `broken ${hostile}` }));
    else if (path === "/picky" || path.endsWith("3")) answer(400, JSON.stringify({ message: `size is wrong ${hostile}` }));
    else if (path === "/things") answer(201, JSON.stringify({ id: `thing-${++things}x` }));
    else if (path === "/binary") answer(200, Buffer.from([0xff, 0xfe, 0]));
    else answer(200, path.endsWith("5") ? "{}" : '{"id": 12345678901234567890}');
  });
}).listen(0, "127.0.0.1");
await once(server, "listening");

mkdirSync(folder, { recursive: true });
const document = { openapi: "3.0.3", info: { title: hostile, version: "1" }, paths };
writeFileSync(`${folder}/api.json`, JSON.stringify(document, null, 1));
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
const words = `run api.json --url http://127.0.0.1:${port} --seed 1 --auth header:X-Key=a-secret-key --allow lenient --out . --report junit,sarif,har,markdown,wfc`;
const limit = `--set schedule.stopAfterRequests=true --set schedule.requestsBeforeStopping=${800 + 2 * Number(more)}`;
const [code] = await once(spawn(restest, `${words} ${limit}`.split(" "), { cwd: folder, stdio: ["ignore", "ignore", "inherit"] }), "exit");
server.close();
if (code !== 1) throw new Error(`restest exited with ${code}, and not with 1 for the errors`);
