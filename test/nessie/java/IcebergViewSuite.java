package tarn;

import java.util.Map;
import org.apache.iceberg.nessie.NessieCatalog;
import org.apache.iceberg.view.ViewCatalogTests;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Iceberg's own tests of a catalog's views, over NessieCatalog. */
class IcebergViewSuite extends ViewCatalogTests<NessieCatalog> {
  @RegisterExtension final Repository repository = new Repository();
  // The suite takes these properties for granted.
  private final NessieCatalog catalog =
      repository.nessie(
          "nessie",
          Map.of(
              "view-default.key1", "catalog-default-key1",
              "view-default.key2", "catalog-default-key2",
              "view-default.key3", "catalog-default-key3",
              "view-override.key3", "catalog-override-key3",
              "view-override.key4", "catalog-override-key4"));

  @Override
  protected NessieCatalog catalog() {
    return catalog;
  }

  @Override
  protected NessieCatalog tableCatalog() {
    return catalog;
  }

  @Override
  protected boolean requiresNamespaceCreate() {
    return true;
  }
}
