// Kafka Streams, exactly-once, with a thread a core, a cached in-memory store and lz4.
// It follows plain_rating.py. The third argument is the milliseconds between commits.

import static java.lang.Math.*;

import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.*;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.*;
import java.nio.ByteBuffer;
import java.util.*;
import org.apache.kafka.common.serialization.*;
import org.apache.kafka.streams.*;
import org.apache.kafka.streams.processor.api.*;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.*;

public class OnKafkaStreams implements Processor<String, byte[], String, byte[]> {
  public record Result(
      String pool, String match_id, String home, String away, int home_score, int away_score) {}

  public record Change(String team, String model, double before, double after) {}

  public record Changed(
      String type, String pool, long offset, String cause, String match_id, List<Change> changes) {}

  public record Elo(
      double expected, double expected_after, double p_home, double p_draw, double p_away) {}

  public record Poisson(
      double home_goals, double away_goals, double p_home, double p_draw, double p_away) {}

  public record Models(Elo elo, Poisson poisson) {}

  public record Forecast(
      String type, String pool, long offset, String stage, String match_id, String home,
      String away, double p_home, double p_draw, double p_away, String model, Models models) {}

  static final double NATURAL = log(10) / 400;
  static final ObjectMapper JSON =
      JsonMapper.builder()
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
          .build();

  ProcessorContext<String, byte[]> context;
  KeyValueStore<String, byte[]> store;

  public void init(ProcessorContext<String, byte[]> context) {
    this.context = context;
    store = context.getStateStore("ratings");
  }

  double[] get(String key, double... values) {
    byte[] held = store.get(key);
    if (held != null) ByteBuffer.wrap(held).asDoubleBuffer().get(values);
    return values;
  }

  void put(String key, double... values) {
    ByteBuffer bytes = ByteBuffer.allocate(8 * values.length);
    bytes.asDoubleBuffer().put(values);
    store.put(key, bytes.array());
  }

  static double clip(double value) {
    return max(-3, min(3, value));
  }

  static double[] threeWay(double m1, double m2) {
    double t1 = 1, t2 = 1, below1 = 1, below2 = 1, draw = 1, win = 0, loss = 0;
    int last = (int) (max(m1, m2) + 7 * sqrt(max(m1, m2))) + 8;
    for (int k = 1; k <= last; k++) {
      t1 *= m1 / k;
      t2 *= m2 / k;
      win += t1 * below2;
      loss += t2 * below1;
      draw += t1 * t2;
      below1 += t1;
      below2 += t2;
    }
    double total = win + draw + loss;
    return new double[] {win / total, draw / total, loss / total};
  }

  public void process(Record<String, byte[]> record) {
    try {
      Result result = JSON.readValue(record.value(), Result.class);
      if (result.match_id != null) rate(record, result);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  void rate(Record<String, byte[]> record, Result r) throws IOException {
    String homeKey = r.pool + "/" + r.home, awayKey = r.pool + "/" + r.away;
    double[] pool = get(r.pool, 0, 1, 0, log(0.5), 0.25, 0);
    double[] home = get(homeKey, 1500, 0), away = get(awayKey, 1500, 0);
    double n = pool[0], slope = pool[1], edge = pool[2], width = exp(pool[3]), level = pool[4];
    int x = r.home_score, y = r.away_score, outcome = x > y ? 0 : x == y ? 1 : 2;

    double gap = (home[0] - away[0]) * NATURAL, expected = 1 / (1 + exp(-gap));
    double z = slope * gap + edge, ph = 1 / (1 + exp(width - z)), pa = 1 / (1 + exp(width + z));
    double[] elo = {ph, 1 - ph - pa, pa};
    double move = 20 * (1 - outcome / 2.0 - expected);
    double[] byZ = {1 - ph, pa - ph, pa - 1};
    double[] byWidth = {ph - 1, (ph * (1 - ph) + pa * (1 - pa)) / elo[1], pa - 1};

    double lead = home[1] - away[1] + pool[5], g1 = exp(level + lead), g2 = exp(level - lead);
    double[] poisson = threeWay(g1, g2);
    if (n == 0) level = log((x + y + 1) / 2.0);
    double m1 = n > 0 ? g1 : exp(level + lead), m2 = n > 0 ? g2 : exp(level - lead);
    double error = clip((x - y - m1 + m2) / (m1 + m2)), step = 0.04 * error;

    double fast = max(2 / (n + 20), 0.003), slow = max(1 / (n + 5), 0.002);
    put(
        r.pool,
        n + 1,
        max(slope + fast * byZ[outcome] * gap, 0.01),
        edge + fast * byZ[outcome],
        pool[3] + fast * byWidth[outcome] * max(width, min(30 * width, 0.5)),
        level + slow * clip((x + y) / (m1 + m2) - 1),
        pool[5] + slow * error);
    put(homeKey, home[0] + move, home[1] + step);
    put(awayKey, away[0] - move, away[1] - step);

    long offset = context.recordMetadata().get().offset();
    List<Change> changes =
        List.of(
            new Change(r.home, "poisson", home[1], home[1] + step),
            new Change(r.away, "poisson", away[1], away[1] - step),
            new Change(r.home, "elo", home[0], home[0] + move),
            new Change(r.away, "elo", away[0], away[0] - move));
    Changed changed = new Changed("rating-changed", r.pool, offset, "result", r.match_id, changes);
    Models models =
        new Models(
            new Elo(expected, 1 / (1 + exp(-gap - 2 * move * NATURAL)), elo[0], elo[1], elo[2]),
            new Poisson(g1, g2, poisson[0], poisson[1], poisson[2]));
    Forecast forecast =
        new Forecast(
            "forecast", r.pool, offset, "played", r.match_id, r.home, r.away,
            poisson[0], poisson[1], poisson[2], "poisson", models);
    context.forward(record.withValue(JSON.writeValueAsBytes(changed)), "changes");
    context.forward(record.withValue(JSON.writeValueAsBytes(forecast)), "forecasts");
  }

  public static void main(String[] args) {
    String prefix = args[1];
    Topology topology = new Topology();
    topology.addSource("results", prefix + "results");
    topology.addProcessor("rate", OnKafkaStreams::new, "results");
    topology.addStateStore(
        Stores.keyValueStoreBuilder(
                Stores.inMemoryKeyValueStore("ratings"), Serdes.String(), Serdes.ByteArray())
            .withCachingEnabled(),
        "rate");
    for (String topic : List.of("changes", "forecasts")) {
      topology.addSink(topic, prefix + topic, "rate");
    }
    Properties settings = new Properties();
    settings.put("application.id", prefix + "streams");
    settings.put("bootstrap.servers", args[0]);
    settings.put("processing.guarantee", "exactly_once_v2");
    settings.put("default.key.serde", Serdes.StringSerde.class);
    settings.put("default.value.serde", Serdes.ByteArraySerde.class);
    settings.put("state.dir", "streams-state");
    settings.put("producer.compression.type", "lz4");
    settings.put("producer.batch.size", 256 * 1024);
    settings.put("num.stream.threads", Runtime.getRuntime().availableProcessors());
    settings.put("consumer.max.poll.records", 10_000);
    settings.put("consumer.fetch.max.wait.ms", 50);
    settings.put("commit.interval.ms", args[2]);
    new KafkaStreams(topology, settings).start();
  }
}
