// A sandboxed preload imports this too, so nothing here may import a Node module at the top level.
export { forwardPorts, type PortOptions, servePorts } from './ports.ts'
export { safeStorageKeyStore } from './safe-storage.ts'
