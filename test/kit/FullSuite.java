// In Iceberg's package, to build clients exactly as the kit does.
package org.apache.iceberg.rest;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.catalog.CatalogTests;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.view.ViewCatalogTests;
import org.junit.jupiter.api.AfterEach;
import org.junit.platform.suite.api.SelectClasses;
import org.junit.platform.suite.api.Suite;

/**
 * The suites that the kit wraps, with the features switched on that the kit has no flag for: nested
 * namespaces, slashes in names and variant columns.
 */
@Suite
@SelectClasses({FullSuite.Tables.class, FullSuite.Views.class})
public class FullSuite {
  /** One test's clients. Closing it drops the namespaces that have appeared since it was opened. */
  static final class Sandbox {
    private final List<RESTCatalog> clients = new ArrayList<>();
    private final RESTCatalog catalog = connect(Map.of());
    private final List<Namespace> before = catalog.listNamespaces();

    RESTCatalog connect(Map<String, String> properties) {
      RESTCatalog client = RCKUtils.initCatalogClient(properties);
      clients.add(client);
      return client;
    }

    void close() throws IOException {
      catalog.listNamespaces().stream().filter(ns -> !before.contains(ns)).forEach(this::drop);
      for (RESTCatalog client : clients) {
        client.close();
      }
    }

    private void drop(Namespace namespace) {
      catalog.listNamespaces(namespace).forEach(this::drop);
      catalog.listTables(namespace).forEach(table -> catalog.dropTable(table, false));
      catalog.listViews(namespace).forEach(catalog::dropView);
      catalog.dropNamespace(namespace);
    }
  }

  static class Tables extends CatalogTests<RESTCatalog> {
    private final Sandbox sandbox = new Sandbox();

    @AfterEach
    void cleanUp() throws IOException {
      sandbox.close();
    }

    @Override
    protected RESTCatalog catalog() {
      return sandbox.catalog;
    }

    @Override
    protected RESTCatalog initCatalog(String name, Map<String, String> properties) {
      return sandbox.connect(properties);
    }

    @Override
    protected boolean requiresNamespaceCreate() {
      return true;
    }

    @Override
    protected boolean supportsServerSideRetry() {
      return true;
    }

    @Override
    protected boolean supportsNestedNamespaces() {
      return true;
    }

    @Override
    protected boolean supportsNamesWithSlashes() {
      return true;
    }

    @Override
    protected boolean supportsNamesWithDot() {
      return true;
    }

    @Override
    protected boolean supportsVariant() {
      return true;
    }
  }

  static class Views extends ViewCatalogTests<RESTCatalog> {
    private final Sandbox sandbox = new Sandbox();

    @AfterEach
    void cleanUp() throws IOException {
      sandbox.close();
    }

    @Override
    protected RESTCatalog catalog() {
      return sandbox.catalog;
    }

    @Override
    protected RESTCatalog tableCatalog() {
      return sandbox.catalog;
    }

    @Override
    protected boolean requiresNamespaceCreate() {
      return true;
    }

    @Override
    protected boolean supportsServerSideRetry() {
      return true;
    }
  }
}
