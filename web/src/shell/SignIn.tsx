import { useState } from 'preact/hooks'
import { call } from '../api/client'
import { token } from '../api/token'
import { useAction } from '../api/useAction'
import { language, t } from '../text/language'
import { Button } from '../ui/Button'
import { Form, TextField } from '../ui/fields'
import { useObserved } from '../ui/observable'
import { Notice } from '../ui/states'
import logo from './logo.svg'
import { Preferences } from './Preferences'

export function SignIn() {
  useObserved(language)
  const [secret, setSecret] = useState('')
  const { busy, problem, run } = useAction()
  const signIn = async () => {
    await call('GET /v1/me', {}, undefined, secret.trim())
    token.set(secret.trim())
  }
  return (
    <main class="sign-in">
      <Form class="card stack" onSubmit={() => run(signIn)}>
        <img src={logo} alt="" width={40} height={40} />
        <h1>{t('Sign in to profiled')}</h1>
        <TextField label={t('Token')} type="password" value={secret} onChange={setSecret} required autoFocus />
        {problem && (
          <Notice tone="error">{problem.status === 401 ? t('This token is wrong or has been revoked.') : problem.detail}</Notice>
        )}
        <Button tone="primary" type="submit" busy={busy}>
          {t('Sign in')}
        </Button>
        <p class="muted small">{t('The server prints a sign-in link when it starts. An admin can also make you a token.')}</p>
      </Form>
      <div class="row">
        <Preferences />
      </div>
    </main>
  )
}
