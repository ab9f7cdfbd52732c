// Signs in with the TypeScript SDK's own OAuth client, then lists and calls tools.
// It prints the authorization URL, and reads from stdin where the browser came back to.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

const [url, mode, redirectUrl] = process.argv.slice(2);
const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "TypeScript SDK", redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
  redirectToAuthorization: (target) => console.log(String(target)),
};
for (const name of ["clientInformation", "tokens", "codeVerifier", "discoveryState"]) {
  authProvider[name] = () => kept[name];
  authProvider[`save${name[0].toUpperCase()}${name.slice(1)}`] = (value) => { kept[name] = value; };
}

const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
const newClient = () =>
  new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: mode === "legacy" ? mode : { pin: mode } } });

const first = newTransport();
await newClient().connect(first).catch((error) => { if (!(error instanceof UnauthorizedError)) throw error; });
const input = createInterface({ input: process.stdin });
const [returned] = await once(input, "line");
input.close();
await first.finishAuth(new URL(returned).searchParams);

const client = newClient();
await client.connect(newTransport());
const { tools } = await client.listTools();
const results = {};
for (const name of ["lit-guide", "lit-site-status", "lab-list"]) {
  results[name] = (await client.callTool({ name, arguments: {} })).structuredContent;
}
console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion(), tools: tools.map((tool) => tool.name), results }));
await client.close();
