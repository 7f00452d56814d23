import type { FunctionComponent } from 'preact'
import { FunnelPage } from '../analysis/FunnelPage'
import { RetentionPage } from '../analysis/RetentionPage'
import { ViewsPage } from '../analysis/ViewsPage'
import type { Role } from '../api/types'
import { BuilderPage } from '../builder/BuilderPage'
import { DataPage } from '../data/DataPage'
import { AudiencesPage } from '../pages/AudiencesPage'
import { AuditPage } from '../pages/AuditPage'
import { TagsPage } from '../pages/TagsPage'
import { TokensPage } from '../pages/TokensPage'
import { UserPage } from '../pages/UserPage'
import type { Message } from '../text/language'
import type { IconName } from '../ui/Icon'

export interface PageProps {
  params: URLSearchParams
}

interface Page {
  path: string
  title: Message
  section: Message
  icon: IconName
  role: Role
  Page: FunctionComponent<PageProps>
}

export const pages: Page[] = [
  { path: '', title: 'Builder', section: 'People', icon: 'sliders', role: 'viewer', Page: BuilderPage },
  { path: 'audiences', title: 'Audiences', section: 'People', icon: 'people', role: 'viewer', Page: AudiencesPage },
  { path: 'tags', title: 'Tags', section: 'People', icon: 'tag', role: 'viewer', Page: TagsPage },
  { path: 'user', title: 'Find a user', section: 'People', icon: 'person', role: 'exporter', Page: UserPage },
  { path: 'views', title: 'Views', section: 'Analysis', icon: 'table', role: 'viewer', Page: ViewsPage },
  { path: 'funnel', title: 'Funnel', section: 'Analysis', icon: 'funnel', role: 'viewer', Page: FunnelPage },
  { path: 'retention', title: 'Retention', section: 'Analysis', icon: 'cohorts', role: 'viewer', Page: RetentionPage },
  { path: 'data', title: 'Data', section: 'Manage', icon: 'database', role: 'viewer', Page: DataPage },
  { path: 'tokens', title: 'Tokens', section: 'Manage', icon: 'key', role: 'admin', Page: TokensPage },
  { path: 'audit', title: 'Audit trail', section: 'Manage', icon: 'history', role: 'admin', Page: AuditPage },
]
