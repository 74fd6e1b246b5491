// zarrita, which reads shards and cannot write them. Usage: node adapter.mjs INSTALL_FOLDER
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const folder = process.argv[2];
const { zarr, FileSystemStore } = await import(pathToFileURL(join(folder, "libraries.mjs")));
const { version } = JSON.parse(readFileSync(join(folder, "node_modules/zarrita/package.json")));

const lacks = ["dtype:complex64", "dtype:complex128", "dtype:raw", "grid:rectilinear"];
if (!globalThis.Float16Array) lacks.push("dtype:float16");
const features = ["step", "integer", "http"];
const hello = { protocol: 1, name: "zarrita", version, spec: "1.0", features, lacks };

// A result's strides are not always those of C order.
function* offsets(shape, stride, base = 0) {
  if (shape.length === 0) return yield base;
  for (let i = 0; i < shape[0]; i++) yield* offsets(shape.slice(1), stride.slice(1), base + i * stride[0]);
}

// Copies bytes, not numbers: a JavaScript number would alter a signalling NaN.
function toBytes({ data, shape, stride }) {
  const size = data.BYTES_PER_ELEMENT ?? 1;
  const parts = [...offsets(shape, stride)].map((offset) => {
    if (!Array.isArray(data)) return Buffer.from(data.buffer, data.byteOffset + offset * size, size);
    const text = Buffer.from(data[offset]);
    return Buffer.concat([Buffer.from(Uint32Array.of(text.length).buffer), text]);
  });
  return Buffer.concat(parts);
}

let open = {};
async function read({ array, selection }) {
  if (open.location !== array) {
    const store = array.startsWith("http:") ? new zarr.FetchStore(array) : new FileSystemStore(array);
    open = { array: await zarr.open.v3(store, { kind: "array" }), location: array };
  }
  if (selection.length === 0) return open.array.getChunk([]);
  // With integers alone it returns a bare number, so those are asked for as ranges of one.
  const scalar = selection.every(Number.isInteger);
  const axis = (x) => (!Number.isInteger(x) ? zarr.slice(x.start, x.stop, x.step) : scalar ? zarr.slice(x, x + 1) : x);
  return zarr.get(open.array, selection.map(axis));
}

async function answer(request) {
  if (request.op === "hello") return hello;
  if (request.op !== "read") return { status: "error", message: `this adapter does not know the operation ${request.op}` };
  let result;
  try {
    result = await read(request);
  } catch (error) {
    const unsupported = ["UnknownCodecError", "UnsupportedError"].includes(error?.name);
    return { status: "error", message: String(error), unsupported };
  }
  try {
    writeFileSync(request.data, toBytes(result));
    return { status: "ok" };
  } catch (error) {
    return { status: "crash", message: `in the adapter: ${error}` };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  console.log(JSON.stringify({ id: request.id, ...(await answer(request)) }));
}
