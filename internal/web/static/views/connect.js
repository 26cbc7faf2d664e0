// Code that reaches this catalog from each engine. Every name is quoted for its language.
import { serverURL } from "../api.js";
import { h } from "../dom.js";
import { card, empty, note } from "../parts.js";
import { session } from "../session.js";
import { snippet, tabs } from "../widgets.js";

const quoter = (mark) => (text) => mark + text.replaceAll(mark, mark + mark) + mark;
const [literal, doubleQuoted, backticked] = ["'", '"', "`"].map(quoter);
const python = JSON.stringify;
const tuple = (path) => `(${path.map((level) => python(level)).join(", ")}${path.length === 1 ? "," : ""})`;
const lines = (...all) => all.flat().filter((line) => line !== false).join("\n");

const tokenURL = `${serverURL}/v1/oauth/tokens`;
const credential = "NAME:SECRET";
const ifSignIn = (...settings) => (session.ways.required ? settings : []);

/** Is the catalog's name within an engine. */
const aliasOf = (catalog) => catalog.shortName.toLowerCase().replace(/\W/g, "_");

function loadCatalog(catalog) {
  const settings = [["type", "rest"], ["uri", serverURL], ["warehouse", catalog.warehouse], ...ifSignIn(["credential", credential])];
  return lines("from pyiceberg.catalog import load_catalog", "", "catalog = load_catalog(", `    ${python(aliasOf(catalog))},`,
    settings.map(([key, value]) => `    ${key}=${python(value)},`), ifSignIn(`    **{"oauth2-server-uri": ${python(tokenURL)}},`), ")");
}

const restSettings = (catalog) => [["uri", serverURL], ["warehouse", catalog.warehouse], ...ifSignIn(["credential", credential], ["oauth2-server-uri", tokenURL])];

const select = (quote, levels) => `SELECT * FROM ${levels.map(quote).join(".")} LIMIT 10;`;

/** Is a path for an engine that has one level of schemas, with dots for nesting. */
const flattened = (path) => [path.slice(0, -1).join("."), path.at(-1)];

function pyiceberg(catalog, path) {
  return snippet(lines(loadCatalog(catalog), `table = catalog.load_table(${tuple(path)})`, "print(table.scan(limit=10).to_arrow())"));
}

function spark(catalog, path) {
  const key = `spark.sql.catalog.${aliasOf(catalog)}`;
  const settings = [[key, "org.apache.iceberg.spark.SparkCatalog"], ...[["type", "rest"], ...restSettings(catalog)].map(([name, value]) => [`${key}.${name}`, value])];
  const width = Math.max(...settings.map(([name]) => name.length)) + 2;
  return [note("With Iceberg's Spark runtime jar, and these settings:"), snippet(lines(settings.map(([name, value]) => name.padEnd(width) + value))),
    snippet(select(backticked, [aliasOf(catalog), ...path]))];
}

function duckdb(catalog, path) {
  const signIn = session.ways.required ? "SECRET tarn" : "AUTHORIZATION_TYPE 'none'";
  return snippet(lines("INSTALL iceberg;",
    ifSignIn(`CREATE SECRET tarn (TYPE iceberg, CLIENT_ID 'NAME', CLIENT_SECRET 'SECRET', OAUTH2_SERVER_URI ${literal(tokenURL)});`),
    `ATTACH ${literal(catalog.warehouse)} AS ${doubleQuoted(aliasOf(catalog))} (TYPE iceberg, ENDPOINT ${literal(serverURL)}, ${signIn}${path.length > 2 ? ", SUPPORT_NESTED_NAMESPACES true" : ""});`,
    select(doubleQuoted, [aliasOf(catalog), ...flattened(path)])));
}

function trino(catalog, path) {
  const settings = [`uri=${serverURL}`, `warehouse=${catalog.warehouse}`, ...(path.length > 2 ? ["nested-namespace-enabled=true"] : []),
    ...ifSignIn("security=OAUTH2", `oauth2.credential=${credential}`, `oauth2.server-uri=${tokenURL}`)];
  return [note(`In etc/catalog/${aliasOf(catalog)}.properties, beside the settings for your file system:`),
    snippet(lines("connector.name=iceberg", "iceberg.catalog.type=rest", settings.map((setting) => `iceberg.rest-catalog.${setting}`))),
    snippet(select(doubleQuoted, [aliasOf(catalog), ...flattened(path)]))];
}

function flink(catalog, path) {
  const settings = [["type", "iceberg"], ["catalog-type", "rest"], ...restSettings(catalog), ...(path.length > 2 ? [["base-namespace", path.slice(0, -2).join(".")]] : [])];
  return snippet(lines(`CREATE CATALOG ${backticked(aliasOf(catalog))} WITH (`, settings.map((pair) => `  ${pair.map(literal).join(" = ")}`).join(",\n"), ");",
    select(backticked, [aliasOf(catalog), ...path.slice(-2)])));
}

const engines = { PyIceberg: pyiceberg, Spark: spark, DuckDB: duckdb, Trino: trino, Flink: flink };

export function connect(catalog, path, query) {
  const panels = Object.entries(engines).map(([name, render]) => [name.toLowerCase(), name, () => render(catalog, path)]);
  return card("Open this table", h("div.padded", null, tabs("engine", query, panels)));
}

/** Shows how to make a table in a namespace, or with an empty path in a new one. */
export function firstTable(catalog, path) {
  const namespace = path.length ? path : ["shop"];
  const program = lines("import pyarrow as pa", loadCatalog(catalog), !path.length && `catalog.create_namespace(${tuple(namespace)})`,
    'rows = pa.table({"id": [1, 2], "item": ["tea", "milk"]})', `catalog.create_table(${tuple([...namespace, "orders"])}, rows.schema).append(rows)`);
  const state = session.who.admin || !session.who["signed-in"] ? "There is nothing here yet." : "There is nothing here that you may see.";
  return card(null, [
    empty("table", "Make the first table", `${state} Any Iceberg client can write a table. With Python:`),
    h("div.stack.steps", null, snippet('pip install "pyiceberg[pyarrow,pyiceberg-core]"'), snippet(program)),
  ]);
}
