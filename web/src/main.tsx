import { render } from 'preact'
import { takeTokenFromLink } from './api/token'
import { App } from './shell/App'
import './styles/theme.css'
import './styles/controls.css'
import './styles/layout.css'
import './styles/builder.css'
import './styles/charts.css'

takeTokenFromLink()
addEventListener('hashchange', takeTokenFromLink)
render(<App />, document.getElementById('app')!)
