package tarn;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.avro.PlannedDataReader;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.types.Types;

/** Writes and reads real data files, so that a deleted file fails a test. A row is one number. */
final class Rows {
  static final Schema SCHEMA =
      new Schema(Types.NestedField.required(1, "id", Types.IntegerType.get()));

  private Rows() {}

  static DataFile write(Table table, int id) throws IOException {
    String location = table.locationProvider().newDataLocation(UUID.randomUUID() + ".avro");
    DataWriter<Record> writer =
        Avro.writeData(table.io().newOutputFile(location))
            .forTable(table)
            .createWriterFunc(org.apache.iceberg.data.avro.DataWriter::create)
            .build();
    try (writer) {
      writer.write(GenericRecord.create(table.schema()).copy("id", id));
    }
    return writer.toDataFile();
  }

  static void append(Table table, int id) throws IOException {
    table.newAppend().appendFile(write(table, id)).commit();
  }

  static List<Integer> read(Table table) throws IOException {
    return read(table.newScan());
  }

  static List<Integer> read(TableScan scan) throws IOException {
    List<Integer> ids = new ArrayList<>();
    try (CloseableIterable<FileScanTask> tasks = scan.planFiles()) {
      for (FileScanTask task : tasks) {
        try (CloseableIterable<Record> rows =
            Avro.read(scan.table().io().newInputFile(task.file()))
                .project(SCHEMA)
                .createResolvingReader(PlannedDataReader::create)
                .build()) {
          rows.forEach(row -> ids.add((Integer) row.getField("id")));
        }
      }
    }
    return ids.stream().sorted().toList();
  }
}
