import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.opennars.io.events.TextOutputHandler;
import org.opennars.main.Nar;

/** A shell for a stock OpenNARS 3.x that never starts its clock: cycles run only when asked for. */
public class SteppedNars {
    public static void main(String[] arguments) throws Exception {
        PrintWriter out = new PrintWriter(new OutputStreamWriter(System.out, StandardCharsets.UTF_8), true);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        Nar nar = create(out);
        // From 3.1 on, an input waits in a channel, from which the next one would push it out.
        boolean buffersInput = Arrays.stream(nar.memory.getClass().getFields())
                .anyMatch(field -> field.getName().equals("narseseChannel"));
        for (String line; (line = in.readLine()) != null; ) {
            // Its own reset leaves buffers filled in some versions.
            if (line.equals("*new")) {
                nar = create(out);
                continue;
            }
            try {
                nar.addInput(line);
                if (buffersInput && !line.trim().matches("[0-9]*|[*'].*|//.*")) {
                    nar.addInput("1");
                }
            } catch (RuntimeException fault) {
                if (line.trim().matches("[0-9]+")) {
                    throw fault; // The reasoner broke in mid-cycle, which is no fault of the input.
                }
                out.println("ERROR: parsing error: " + fault.getMessage());
            }
        }
        System.exit(0);
    }

    private static Nar create(PrintWriter out) throws Exception {
        // A fixed id, since it is part of every evidential stamp.
        Nar nar = new Nar(1L);
        new TextOutputHandler(nar, out);
        return nar;
    }
}
