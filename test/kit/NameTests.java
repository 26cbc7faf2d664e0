// In Iceberg's package, to build clients exactly as the kit does.
package org.apache.iceberg.rest;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** Up to 1.11 the Java client sends a space as "+", which other clients send for a plus. */
class NameTests {
  private static final Schema SCHEMA =
      new Schema(Types.NestedField.required(1, "id", Types.LongType.get()));
  private static final List<String> TWINS = List.of("a b", "a+b", "a%20b", "a +b");

  @Test
  void namesThatEncodeAlikeStayApart() throws IOException {
    try (RESTCatalog catalog = RCKUtils.initCatalogClient()) {
      for (String name : TWINS) {
        catalog.createNamespace(Namespace.of(name));
        catalog.createNamespace(Namespace.of(name, "child of " + name));
        for (String table : TWINS) {
          TableIdentifier id = TableIdentifier.of(name, table);
          catalog.buildTable(id, SCHEMA).withProperty("self", id.toString()).create();
        }
      }

      for (String name : TWINS) {
        assertThat(catalog.listNamespaces(Namespace.of(name)))
            .containsExactly(Namespace.of(name, "child of " + name));
        for (String table : TWINS) {
          TableIdentifier id = TableIdentifier.of(name, table);
          assertThat(catalog.loadTable(id).properties()).containsEntry("self", id.toString());
          assertThat(catalog.dropTable(id, false)).isTrue();
          // A second drop must not fall through to a twin.
          assertThat(catalog.dropTable(id, false)).isFalse();
        }
        assertThat(catalog.dropNamespace(Namespace.of(name, "child of " + name))).isTrue();
        assertThat(catalog.dropNamespace(Namespace.of(name))).isTrue();
      }
    }
  }
}
