// Copied beside node_modules, so that the adapter can import from there.
export * as zarr from "zarrita";
export { default as FileSystemStore } from "@zarrita/storage/fs";
