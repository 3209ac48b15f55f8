// The parts of report.json that the page reads. schemas/report.schema.json has the whole.

type Child = Node | string | number | false | null | undefined | Child[];
type ByClass = Record<string, number>;
type Severity = "error" | "warning";

interface Header { name: string; value: string }
interface Payload { mediaType: string; text?: string; base64?: string; wireLength?: number }
interface SentRequest { method: string; url: string; headers: Header[]; body?: Payload }
interface Outcome {
  kind: string; status?: number; statusText?: string; headers?: Header[]; body?: Payload; reason?: string;
}
interface Mutation { in: string; path: string; description: string; place: { path: (string | null)[] } }
interface TestCase {
  operation: string;
  parameters: { name: string; in: string; value: unknown }[];
  mutation?: Mutation;
  sequence?: { shape: string; step: number };
}
interface Step { testCase: TestCase; request?: SentRequest; curl?: string; outcome?: Outcome }
interface Kind { code: number; severity: Severity; title: string }
interface Finding { category: Kind; operation: string; summary: string; details: string[]; curl: string; interaction: Step }
interface Cause extends Kind {
  id: string; operation: string; summary: string; count: number; reproduces: string; steps: Step[];
  details: string[]; trigger?: string; known: boolean;
}
interface Bug extends Omit<Cause, "operation"> { causes: string[]; operations: string[]; circumstance?: string }
interface Shown { summary: string; details: string[]; steps: Step[] }
interface Operation {
  operation: string; method?: string; path?: string; summary?: string; state: string; reason?: string;
  requests: number; replies: { byClass: ByClass }; reached: boolean; first2xxAfter?: string;
  whyNotReached?: { reason: string; prerequisite?: string; message?: string; sample?: Step };
  refusals: { status: number; message: string; count: number }[];
  otherRefusals: number;
  allow?: string;
  vetoes?: { why: string; count: number; averted: number }[];
  statuses: { status: number; count: number }[];
  declaredStatuses: { status: string; replies: number }[];
  parameters: { name: string; in: string; sent: boolean; accepted: boolean }[];
  meanResponseTime: string;
  api?: number;
}
interface Fix {
  unblocks: string[]; problem: string; advice: string; additions: { arguments: string; file?: string; project?: string }[];
}
interface RuleRow { rule: { name: string }; held: number; broken: number; error?: string; leftOut: boolean }
interface Left { operation: string; resources: number; why?: string }
interface RunFocus {
  patterns: string[];
  changes: { changed: { operation: string; differences: string[] }[] } | null;
  shard: { number: number; of: number } | null;
}
interface Merged {
  apis: { baseUrl: string }[];
  runs: { source: string; seed: string; shard: string | null; verdict: string; requests: number }[];
  gaps: string[];
}
interface RunReport {
  merged?: Merged;
  rules?: RuleRow[];
  workflows?: { id: string; result: string; reason?: string }[];
  safety: { putBack: number; disturbed: { summary: string; details: string[] }[]; notPutBack: string[]; left: Left[] | null };
  tool: { name: string; version: string };
  createdAt: string;
  api: { title: string; baseUrl: string };
  run: { plan: string | null; settingsFile: string | null; stored: boolean; document: string; seed: string; out?: string; projectFile?: string; focus?: RunFocus };
  verdict: string;
  conclusion: string;
  exitCode: number | null;
  toldToWait: { idle: string } | null;
  totals: { requests: number; errors: number; warnings: number; elapsed: string };
  operations: Operation[];
  skippedOperations: { operation: string; reason: string }[];
  documentIssues: { location: string; message: string }[];
  keysNotGiven: { scheme: string; in: string; name: string; operations: number }[];
  notChecked: { code: number; what: string; why: string; replies: number }[];
  dictionaries: { read: { name: string; from: string }[]; refused: { from: string; reason: string }[] };
  settings: { key: string; value: string; source: string }[];
  engine: { idleFraction: number; meanResponseTime: string; peakConcurrency: number; concurrencyLimit: number };
  timeline: { budget: string; interval: string; intervals: { byClass: ByClass }[] };
  replies: { byClass: ByClass };
  faultsByCategory: (Kind & { advice: string; count: number })[];
  findings: Finding[];
  bugs: Bug[];
  causes: Cause[];
  reach: { reached: number; testable: number; percent: number };
  fixes: Fix[];
  notices: string[];
  toolFailures: string[];
  unusedHints: string[];
  baseline: { file: string; notSeen: { id: string; operation: string; code: number; summary: string }[] } | null;
  cleanUp: { deleted: number; left: { operation: string; things: number }[] } | null;
}

// What src/report/formats/aids.rs adds for each bug.
interface ExportedScript { fileName: string; text: string; cautions: string[]; variables: string[] }
interface Compared { about: string; expected: string; actual: string }
interface BugAid { script?: ExportedScript; gap: string | null; compared: Compared[] }
