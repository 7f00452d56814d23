import { defineConfig } from 'vite'

const server = 'http://127.0.0.1:8080'

export default defineConfig({
  // The Content-Security-Policy allows no data: URLs.
  build: { assetsInlineLimit: 0, modulePreload: { polyfill: false }, chunkSizeWarningLimit: 600 },
  server: { proxy: { '/v1': server, '/downloads': server } },
})
