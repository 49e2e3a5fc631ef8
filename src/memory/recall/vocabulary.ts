export { subjectWords } from '../../history/search/vocabulary.ts'
