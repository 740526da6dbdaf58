// Turns the service's OpenAPI schema, on standard input, into the types that the page is checked against.
import { writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import openapiTS, { astToString } from "openapi-typescript";

const types = await openapiTS(await json(process.stdin), { defaultNonNullable: false });
writeFileSync("src/api/schema.d.ts", astToString(types));
