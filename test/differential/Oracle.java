import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.MetadataUpdateParser;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.RetryableValidationException;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.SortOrderParser;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.UpdateRequirement;
import org.apache.iceberg.UpdateRequirementParser;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.util.JsonUtil;
import org.apache.iceberg.view.ImmutableViewVersion;
import org.apache.iceberg.view.ViewMetadata;
import org.apache.iceberg.view.ViewMetadataParser;
import org.apache.iceberg.view.ViewVersion;
import org.apache.iceberg.view.ViewVersionParser;

/** Answers each line of JSON on stdin with what Iceberg's library makes of it. Keeps no state. */
public class Oracle {
  private static final ObjectMapper JSON = new ObjectMapper();

  public static void main(String[] args) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      out.println(answer(JSON.readTree(line)));
    }
  }

  private static ObjectNode answer(JsonNode question) {
    String op = question.get("op").asText();
    String file;
    try {
      file = run(op, question);
    } catch (CommitFailedException e) {
      return outcome("conflict").put("message", e.getMessage());
    } catch (RetryableValidationException e) {
      return outcome("conflict").put("message", "Validation failed, please retry: " + e.getMessage());
    } catch (RuntimeException e) {
      return outcome("invalid").put("message", e.toString());
    }
    if (file == null) {
      return outcome("unchanged");
    }
    try {
      // Written by way of the reader, so that it compares with a file that was only read.
      return outcome("accepted").put("file", op.startsWith("read") ? file : read(op, file));
    } catch (RuntimeException e) {
      return outcome("unreadable").put("message", e.toString());
    }
  }

  private static ObjectNode outcome(String name) {
    return JSON.createObjectNode().put("outcome", name);
  }

  /** Returns the resulting file, or null if a commit changed nothing. */
  private static String run(String op, JsonNode question) {
    return switch (op) {
      case "read-table", "read-view" -> read(op, question.get("base").asText());
      case "new-table" -> TableMetadataParser.toJson(newTable(question));
      case "create-table" -> TableMetadataParser.toJson(createTable(question));
      case "commit-table" -> commitTable(question);
      case "new-view" -> ViewMetadataParser.toJson(newView(question));
      case "commit-view" -> commitView(question);
      default -> throw new AssertionError(op);
    };
  }

  private static String read(String op, String file) {
    if (op.endsWith("view")) {
      ViewMetadata view = ViewMetadataParser.fromJson(file);
      view.schema();
      return ViewMetadataParser.toJson(view);
    }
    return TableMetadataParser.toJson(TableMetadataParser.fromJson(file));
  }

  private static TableMetadata newTable(JsonNode question) {
    Schema schema = SchemaParser.fromJson(question.get("schema"));
    PartitionSpec spec =
        question.hasNonNull("spec")
            ? PartitionSpecParser.fromJson(schema, question.get("spec"))
            : PartitionSpec.unpartitioned();
    SortOrder order =
        question.hasNonNull("order")
            ? SortOrderParser.fromJson(schema, question.get("order"))
            : SortOrder.unsorted();
    return TableMetadata.newTableMetadata(
        schema, spec, order, question.get("location").asText(), properties(question));
  }

  private static TableMetadata createTable(JsonNode question) {
    List<MetadataUpdate> updates = each(question, "updates", MetadataUpdateParser::fromJson);
    TableMetadata.Builder builder = TableMetadata.buildFromEmpty();
    for (MetadataUpdate update : updates) {
      if (update instanceof MetadataUpdate.UpgradeFormatVersion upgrade) {
        builder = TableMetadata.buildFromEmpty(upgrade.formatVersion());
        break;
      }
    }
    builder.assignUUID(question.get("uuid").asText()).setLocation(question.get("location").asText());
    for (MetadataUpdate update : updates) {
      update.applyTo(builder);
    }
    return builder.build();
  }

  private static String commitTable(JsonNode question) {
    List<UpdateRequirement> requirements =
        each(question, "requirements", UpdateRequirementParser::fromJson);
    List<MetadataUpdate> updates = each(question, "updates", MetadataUpdateParser::fromJson);
    TableMetadata base =
        TableMetadataParser.fromJson(question.get("base-file").asText(), question.get("base").asText());
    requirements.forEach(requirement -> requirement.validate(base));
    TableMetadata.Builder builder = TableMetadata.buildFrom(base);
    updates.forEach(update -> update.applyTo(builder));
    TableMetadata result = builder.build();
    return result.changes().isEmpty() ? null : TableMetadataParser.toJson(result);
  }

  private static ViewMetadata newView(JsonNode question) {
    ViewVersion version = ViewVersionParser.fromJson(question.get("version"));
    return ViewMetadata.builder()
        .assignUUID(question.get("uuid").asText())
        .setLocation(question.get("location").asText())
        .setProperties(properties(question))
        .setCurrentVersion(
            ImmutableViewVersion.builder().from(version).versionId(1).build(),
            SchemaParser.fromJson(question.get("schema")))
        .build();
  }

  private static String commitView(JsonNode question) {
    List<UpdateRequirement> requirements =
        each(question, "requirements", UpdateRequirementParser::fromJson);
    List<MetadataUpdate> updates = each(question, "updates", MetadataUpdateParser::fromJson);
    ViewMetadata base = ViewMetadataParser.fromJson(question.get("base").asText());
    requirements.forEach(requirement -> requirement.validate(base));
    ViewMetadata.Builder builder = ViewMetadata.buildFrom(base);
    updates.forEach(update -> update.applyTo(builder));
    ViewMetadata result = builder.build();
    return result.changes().isEmpty() ? null : ViewMetadataParser.toJson(result);
  }

  private static Map<String, String> properties(JsonNode question) {
    return question.has("properties") ? JsonUtil.getStringMap("properties", question) : Map.of();
  }

  private static <T> List<T> each(JsonNode question, String name, Function<JsonNode, T> parser) {
    List<T> values = new ArrayList<>();
    question.path(name).forEach(node -> values.add(parser.apply(node)));
    return values;
  }
}
