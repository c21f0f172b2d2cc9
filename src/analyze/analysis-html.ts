import type { Analysis, CandidateReport, Metrics } from './analysis-format.js'
import { analysisGlance } from './analysis-glance.js'
import {
  candidateName,
  coverageFacts,
  type Fact,
  gradeLine,
  leftOut,
  matrixRows,
  metricFacts,
  percent,
  scopeLine,
} from './analysis-words.js'
import { type Content, html, type Markup } from '../render/html/markup.js'
import { page } from '../render/html/page.js'
import { badge, list, section, table, tiles } from '../render/html/parts.js'

export function analysisHtml(analysis: Analysis): string {
  const { candidates, warnings } = analysis
  const subtitle = html`${scopeLine(analysis)}<br>Evidence: ${gradeLine(analysis)}`
  return page({ title: 'Shadow analysis', subtitle }, [
    headline(analysis),
    warnings.length > 0 && section('Warnings', list(warnings.map(({ message }) => message))),
    analysisGlance(analysis),
    floorSection(analysis),
    section('Coverage', facts(coverageFacts(analysis))),
    candidates.length !== 1 && section('Overall', agreement(analysis, analysis)),
    candidates.map((one) =>
      section(candidateName(one.candidate), agreement(one, analysis), floorStatus(one)),
    ),
    falseAllows(analysis),
    unreadable(analysis),
  ])
}

function headline({ floor, enrollments, coverage, ...metrics }: Analysis): Markup {
  return tiles([
    { label: 'promotion floor', value: floor.met ? 'Met' : 'Not met', tone: floor.met ? 'good' : 'bad' },
    { label: 'enrolled', value: enrollments },
    { label: 'decided by a person', value: percent(coverage.humanJoin) },
    { label: 'false allows', value: metrics.falseAllows, tone: metrics.falseAllows > 0 ? 'bad' : undefined },
    { label: '95% bound on their rate', value: percent(metrics.falseAllowUpperBound) },
    { label: 'prompts saved', value: metrics.promptsSaved },
  ])
}

function floorSection({ floor: { lacking, advisories } }: Analysis): Content {
  return [
    lacking.length > 0 && section('What the floor lacks', list(lacking)),
    advisories.length > 0 &&
      section('Beyond the floor', list(advisories), 'The published cohorts would not have accepted these.'),
  ]
}

function floorStatus({ floor }: CandidateReport): Content {
  if (!floor) return 'Nothing here could be promoted, so the floor does not apply.'
  const state = floor.met ? badge('floor met', 'good') : badge('floor not met', 'bad')
  return html`${state} with ${floor.qualifying} qualifying`
}

function agreement(metrics: Metrics, analysis: Analysis): Content {
  const matrix = table(['Judge says', 'Person allowed', 'Person denied'], matrixRows(metrics, analysis))
  return [
    html`<div style="max-width:32rem;margin-bottom:1rem">${matrix}</div>`,
    facts(metricFacts(metrics, analysis)),
  ]
}

function facts(all: readonly Fact[]): Markup {
  const rows = all.map(([label, value]) => html`<tr><td class="soft">${label}</td><td>${value}</td></tr>`)
  return html`<table class="facts">${rows}</table>`
}

function falseAllows({ falseAllowRequests }: Analysis): Content {
  const items = falseAllowRequests.map(
    ({ requestId, command }) =>
      html`<code>${requestId}</code>${command !== undefined && html`<br><code class="soft">${command}</code>`}`,
  )
  return (
    items.length > 0 && section('False allows', list(items), 'The judge allowed these, and a person did not.')
  )
}

function unreadable({ unreadableAt, unreadableLines }: Analysis): Content {
  const items = unreadableAt.map(({ file, line, reason }) => html`<code>${file}:${line}</code> ${reason}`)
  return (
    items.length > 0 &&
    section('Unreadable lines', list([...items, ...leftOut(unreadableLines, items.length)]))
  )
}
