export { failureOf, type Journal } from './compactor.ts'
