import { CategoryScale, Chart, Filler, Legend, LinearScale, LineController, LineElement, PointElement, Tooltip } from 'chart.js'
import { language } from '../text/language'

Chart.register(CategoryScale, Filler, Legend, LinearScale, LineController, LineElement, PointElement, Tooltip)

export interface Lines {
  labels: string[]
  series: { name: string; values: (number | null)[] }[]
}

const palette = ['#6467e8', '#14a394', '#e8912d', '#df5587', '#3b9ae1', '#9a62d9', '#7da335', '#8a8fa3']

export function drawLines(canvas: HTMLCanvasElement, { labels, series }: Lines) {
  const style = getComputedStyle(canvas)
  const color = style.getPropertyValue('--muted')
  Chart.defaults.font.family = style.fontFamily
  return new Chart(canvas, {
    type: 'line',
    data: {
      labels,
      datasets: series.map(({ name, values }, i) => {
        const line = palette[i % palette.length]!
        return {
          label: name,
          data: values,
          borderColor: line,
          pointBackgroundColor: line,
          backgroundColor: `${line}1a`,
          fill: series.length === 1,
          borderWidth: 2,
          pointRadius: labels.length > 20 ? 0 : 3,
        }
      }),
    },
    options: {
      locale: language.value,
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: 'index', intersect: false },
      plugins: {
        legend: { display: series.length > 1, position: 'bottom', labels: { color, usePointStyle: true, boxHeight: 7 } },
      },
      scales: {
        x: { offset: labels.length < 3, grid: { display: false }, ticks: { color, maxRotation: 0, autoSkipPadding: 24 } },
        y: {
          beginAtZero: true,
          border: { display: false },
          grid: { color: style.getPropertyValue('--line') },
          ticks: { color, maxTicksLimit: 6 },
        },
      },
    },
  })
}
