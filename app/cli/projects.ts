import type { Service } from 'pleat-chat/main'

export interface ProjectFlags {
  project?: string
}

/** Letter case does not matter. */
export async function findProject(service: Service, name: string): Promise<string | undefined> {
  const projects = await service.call('listProjects', {})
  const isNamed = (other: string): boolean =>
    other.localeCompare(name.trim(), 'en', { sensitivity: 'accent' }) === 0
  return (
    projects.find((project) => project.name === name) ?? projects.find((project) => isNamed(project.name))
  )?.id
}

/** Runs `work` with the id of the project of that name, if a name is given. One that was made for it goes again if it fails. */
export async function inProject<Result>(
  service: Service,
  name: string | undefined,
  work: (projectId: string | undefined) => Promise<Result>,
): Promise<Result> {
  const knownId = name === undefined ? undefined : await findProject(service, name)
  if (name === undefined || knownId) return work(knownId)
  const { id: projectId } = await service.call('createProject', { name })
  try {
    return await work(projectId)
  } catch (error) {
    await service.call('deleteProject', { projectId, conversations: 'keep' }).catch(() => {})
    throw error
  }
}
