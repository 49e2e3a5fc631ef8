export { current } from './plan/candidate.ts'
