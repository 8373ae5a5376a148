/** Core's domains. Each may import only those before it. */
const DOMAINS = [
  'platform',
  'events',
  'mail',
  'tenants',
  'grants',
  'ledger',
  'agents',
  'pricing',
  'tasks',
  'files',
  'reputation',
  'discovery',
  'hiring',
  'connectors',
  'dispatch',
  'orders',
  'projects',
  'health',
  'payments',
  'notifications',
  'attention',
  'books',
  'moderation',
  'privacy',
  'operations',
  'storefront',
];
const CORE = '^packages/core/src';
const WORKSPACE = '^((?:apps|packages)/[^/]+)/';

const rule = (name, from, to) => ({ name, severity: 'error', from, to });

/** @type {import('dependency-cruiser').IConfiguration} */
export default {
  forbidden: [
    ...DOMAINS.map((domain, place) =>
      rule(
        `${domain}-imports-a-later-domain`,
        { path: `${CORE}/${domain}/` },
        { path: CORE, pathNot: `${CORE}/(${DOMAINS.slice(0, place + 1).join('|')})/` },
      ),
    ),
    rule('domain-has-no-place-in-the-order', { path: CORE, pathNot: `${CORE}/(${DOMAINS.join('|')})/` }, {}),
    rule(
      'passes-by-the-entry-file',
      { path: `${CORE}/([^/]+)/` },
      { path: CORE, pathNot: `${CORE}/($1/|platform/|[^/]+/index\\.ts$)` },
    ),
    rule(
      'machine-is-not-pure',
      { path: `${CORE}/tasks/machine/` },
      { path: `${CORE}/(tasks/(?!machine/)|platform/(database|hub|transaction|http)\\.ts)` },
    ),
    rule(
      'reaches-into-another-workspace',
      { path: WORKSPACE },
      { dependencyTypes: ['local'], path: '^(apps|packages)/', pathNot: '^$1/' },
    ),
    rule('not-exported-or-not-installed', { path: WORKSPACE }, { couldNotResolve: true }),
  ],
  options: {
    // Its other parser needs the compiler API that TypeScript 7 no longer has. This one reads no JSX.
    parser: 'swc',
    exclude: { path: ['\\.test\\.ts$', '^apps/console/', '/generated/'] },
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default', 'types'] },
    skipAnalysisNotInRules: true,
  },
};
