package tarn;

import java.util.Map;
import org.apache.iceberg.catalog.CatalogTests;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.nessie.NessieCatalog;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Iceberg's own tests of a catalog's tables, over NessieCatalog. */
class IcebergTableSuite extends CatalogTests<NessieCatalog> {
  @RegisterExtension final Repository repository = new Repository();
  // The suite takes these properties for granted.
  private final NessieCatalog catalog =
      initCatalog(
          "nessie",
          Map.of(
              "table-default.default-key1", "catalog-default-key1",
              "table-default.default-key2", "catalog-default-key2",
              "table-default.override-key3", "catalog-default-key3",
              "table-override.override-key3", "catalog-override-key3",
              "table-override.override-key4", "catalog-override-key4"));

  @Override
  protected NessieCatalog catalog() {
    return catalog;
  }

  @Override
  protected NessieCatalog initCatalog(String name, Map<String, String> properties) {
    return repository.nessie(name, properties);
  }

  @Override
  protected String baseTableLocation(TableIdentifier table) {
    return repository.warehouse + "/" + table.namespace() + "/" + table.name();
  }

  @Override
  protected boolean supportsVariant() {
    return true;
  }

  @Override
  protected boolean requiresNamespaceCreate() {
    return true;
  }

  @Override
  protected boolean supportsNestedNamespaces() {
    return true;
  }
}
