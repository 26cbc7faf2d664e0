import java.io.Reader;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.compression.gzip.GzipCompression;
import org.eclipse.jetty.compression.server.CompressionHandler;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Server;

/**
 * Serves the servlet of Iceberg's REST fixture over a JdbcCatalog. It stands in for the fixture's
 * own launcher, RESTCatalogServer, which can only listen on every interface.
 *
 * <p>Its arguments are a port and a file of catalog properties.
 */
public final class Reference {
  public static void main(String[] args) throws Exception {
    Properties file = new Properties();
    try (Reader in = Files.newBufferedReader(Path.of(args[1]))) {
      file.load(in);
    }
    Map<String, String> settings = new HashMap<>();
    file.forEach((name, value) -> settings.put((String) name, (String) value));
    JdbcCatalog catalog = new JdbcCatalog();
    catalog.initialize("reference", settings);

    ServletContextHandler routes = new ServletContextHandler();
    routes.addServlet(new RESTCatalogServlet(new RESTCatalogAdapter(catalog)), "/*");
    CompressionHandler gzip = new CompressionHandler(routes);
    gzip.putCompression(new GzipCompression());

    Server server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])));
    server.setHandler(gzip);
    server.start();
    server.join();
  }
}
